/* Messages on drivers' and riders' sockets. A part is a request (see live.h) if it starts with a
 * capital, and else a message on the socket that was opened last. */
#include "live.h"
#include "net/exchange.h"

struct websocket {
    const struct websocket_handlers *handlers;
    void *context;
    bool is_closed;
};

static VEC(struct websocket *) sockets;

STAND_IN(upgrade, exchange_upgrade);
struct websocket *upgrade(struct exchange *exchange, const struct websocket_handlers *handlers,
                          void *context)
{
    exchange_end(exchange);
    struct websocket *socket = *VEC_PUSH(&sockets) = NEW(struct websocket);
    *socket = (struct websocket){.handlers = handlers, .context = context};
    return socket;
}

STAND_IN(send_text, websocket_send);
void send_text(struct websocket *socket, struct slice text)
{
    if (!socket->is_closed)
        live_hear(text);
}

STAND_IN(backlog_of, websocket_backlog);
size_t backlog_of(const struct websocket *socket)
{
    (void)socket;
    return 0;
}

STAND_IN(close_socket, websocket_close);
void close_socket(struct websocket *socket, uint16_t code, const char *reason)
{
    (void)code, (void)reason;
    socket->is_closed = true;
}

static void send_message(struct slice text)
{
    const struct websocket *socket = sockets.items[sockets.len - 1];
    text = live_expand(text);
    if (!socket->is_closed && slice_is_utf8(text))
        socket->handlers->message(socket->context, text);
    free((void *)text.data);
    live_settle();
}

static void take_part(struct slice part)
{
    if (part.len > 0 && part.data[0] >= 'A' && part.data[0] <= 'Z')
        live_request(part);
    else if (sockets.len > 0)
        send_message(part);
}

FUZZ(input)
{
    live_begin(NULL);
    for_each_part(input, take_part);
    while (sockets.len > 0) {
        struct websocket *socket = sockets.items[--sockets.len];
        socket->handlers->closed(socket->context);
        free(socket);
    }
}
