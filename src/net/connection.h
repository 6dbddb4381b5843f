/* What the server shares with the protocols that run on its connections. */
#pragma once

#include <time.h>

#include "net/server.h"
#include "net/stream.h"

struct server {
    struct listener *listener;     /* NULL once the server has closed. */
    struct server_options options; /* With the defaults filled in. */
    struct stream_hub *hub;
    struct list connections; /* Those that hold nothing. */
    struct list holders;     /* The others, by how long they have held something. */
    size_t connection_count, held;
    int64_t complaint_due_ms;
    time_t date_s;
    char date[sizeof "Sun, 06 Nov 1994 08:49:37 GMT"];
    char address[ADDRESS_TEXT_SIZE];
};

struct protocol_hooks {
    /* Memory of unfinished requests and unread replies, apart from the stream's own. */
    size_t (*held)(const void *protocol);
    /* Refuses what has partly arrived, for lack of memory. False if that would not help. */
    bool (*refuse_unfinished)(void *protocol);
    /* When the server closes. Optional. */
    void (*say_goodbye)(void *protocol);
};

/* A protocol takes a connection over by setting the last two members and the stream's handlers. */
struct connection {
    struct stream stream;
    struct server *server;
    struct list link;
    size_t held; /* As last weighed. */
    void *protocol;
    const struct protocol_hooks *hooks;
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

/* Every protocol's `served`. Counts what the connection holds, and keeps the server within its
 * limit, which may cost this connection or another its requests or its life. */
void connection_weigh(struct stream *stream);

/* The value of the Date header. */
struct slice server_date(struct server *server);
