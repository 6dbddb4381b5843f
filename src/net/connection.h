/* What the server shares with the protocols that run on its connections. */
#pragma once

#include <time.h>

#include "net/server.h"
#include "net/stream.h"

struct server {
    uv_tcp_t listener;
    struct server_options options; /* With the defaults filled in. */
    struct stream_hub *hub;
    struct list connections;
    size_t connection_count;
    bool has_listener;
    time_t date_s;
    char date[sizeof "Sun, 06 Nov 1994 08:49:37 GMT"];
    char address[ADDRESS_TEXT_SIZE];
};

/* A protocol takes a connection over by setting the last two members and the stream's handlers. */
struct connection {
    struct stream stream;
    struct server *server;
    struct list link;
    void *protocol;
    void (*say_goodbye)(void *protocol); /* When the server closes. Optional. */
};

static inline struct connection *connection_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct connection, stream);
}

/* The last act of every protocol's `closed`. */
void connection_free(struct connection *connection);

/* Times the request that began at `request_start_ms`, unless that is TIME_NEVER; otherwise times
 * the silence, unless it is the application that `is_busy`. */
void connection_set_deadline(struct connection *connection, int64_t request_start_ms, bool is_busy);

/* The value of the Date header. */
struct slice server_date(struct server *server);
