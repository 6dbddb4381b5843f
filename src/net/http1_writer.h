/* Writes the lines of an HTTP/1.1 reply. */
#pragma once

#include "net/server.h"

/* What the request allows its reply. */
struct http1_terms {
    bool is_1_0, keeps_alive;
};

/* Nothing, if either is empty. */
void http1_put_header(struct buf *out, struct slice name, struct slice value);

/* All that precedes `reply->body`. Here and below, `added` is whole lines of headers. */
void http1_put_head(struct buf *out, struct http1_terms terms, struct slice date,
                    struct slice added, const struct reply *reply);

/* A 200 of unknown length. HTTP/1.0 has no chunks, so there it must not keep alive. */
void http1_put_stream_head(struct buf *out, struct http1_terms terms, struct slice date,
                           struct slice added, struct slice content_type);

/* Empty `bytes` end the stream. */
void http1_put_chunk(struct buf *out, struct http1_terms terms, struct slice bytes);

/* The 101 that answers a WebSocket handshake with this key. */
void http1_put_upgrade(struct buf *out, struct slice added, struct slice key);
