/* An HTTP/2 connection, by prior knowledge. http2.c runs the session, http2_request.c gathers
 * requests from its frames, and http2_reply.c turns replies into frames. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "net/connection.h"
#include "net/exchange.h"

struct http2 {
    struct connection *connection;
    nghttp2_session *session;
    struct list arriving;  /* Exchanges whose request is not whole, oldest first. */
    struct list answering; /* The others, until their streams close. */
    size_t request_bytes, reply_bytes;
};

struct http2_exchange {
    struct exchange base;
    struct http2 *http;
    int32_t id;

    bool is_arriving;
    int64_t start_ms;
    struct buf input; /* Each header as "name\0value\0", then the body. */
    size_t head_len, header_count;
    uint64_t announced_len;

    size_t sent;       /* How much of `base.output` nghttp2 has taken. */
    bool is_done;      /* No more output will come. */
    bool has_trailers; /* Those of a gRPC call that has been sent a message. */
    bool is_dialogue;  /* See grpc_is_dialogue(). It is arriving for as long as it goes on. */
};

void http2_start(struct connection *connection);

static inline struct http2_exchange *http2_exchange_of(const struct exchange *base)
{
    return CONTAINER_OF(base, struct http2_exchange, base);
}

/* Sets the callbacks that receive requests. They take the `struct http2` as user data. */
void http2_request_listen(nghttp2_session_callbacks *callbacks);

/* Stops gathering the request, if it was still arriving, and frees its bytes. */
void http2_request_drop(struct http2_exchange *exchange);

/* Ends a dialogue whose reply has begun. `detail` says what went wrong, if anything did. */
void http2_end_dialogue(struct http2_exchange *exchange, enum grpc_status status,
                        struct slice detail);

extern const struct exchange_transport http2_transport;
