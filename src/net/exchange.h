/* The part of an exchange that HTTP/1.1 and HTTP/2 share.
 *
 * An exchange has two users, its connection and the application. Whichever lets go last frees it.
 */
#pragma once

#include "base/list.h"
#include "net/grpc.h"
#include "net/server.h"
#include "net/visits.h"

/* `reply`, `reply_grpc` and `end` may free the exchange. */
struct exchange_transport {
    void (*reply)(struct exchange *exchange, const struct reply *reply);
    /* `payload` is the message with GRPC_OK, and otherwise says what went wrong. */
    void (*reply_grpc)(struct exchange *exchange, enum grpc_status status, struct slice payload);
    void (*begin)(struct exchange *exchange, struct slice content_type);
    void (*write)(struct exchange *exchange, struct slice bytes);
    void (*end)(struct exchange *exchange);
    size_t (*backlog)(const struct exchange *exchange);
    /* Breaks a streamed reply off, so that the client cannot take it for whole. */
    void (*cut)(struct exchange *exchange);
};

/* The first member of each protocol's own exchange, in one block from the heap. */
struct exchange {
    const struct exchange_transport *transport; /* NULL once the connection has let go. */
    struct list link;
    struct buf output; /* Reply bytes that the connection cannot take yet. */
    struct buf added;  /* Headers for the reply, each as "Name: value\r\n". */
    struct visit visit;
    void (*gone)(void *context);
    void *gone_context;
    uint8_t added_count;
    bool is_held; /* By the application. */
    bool is_grpc, is_head, is_cut;
};

/* Lends the exchange to the application. It may be freed by the time this returns. */
void exchange_hand_over(struct exchange *exchange, const struct server_options *application,
                        const struct request *request);

/* Takes the first header from what is left of `added`. */
struct header exchange_take_added(struct slice *added);

/* The connection lets go of one exchange, or of a whole list. Both may call `gone`. */
void exchange_abandon(struct exchange *exchange);
void exchange_abandon_all(struct list *exchanges);
