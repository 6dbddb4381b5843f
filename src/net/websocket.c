#include "net/websocket.h"

#include "base/limit_hits.h"
#include "net/status.h"
#include "net/websocket_frame.h"

struct websocket {
    struct stream *stream;
    const struct websocket_handlers *handlers; /* NULL once `closed` has run. */
    void *context;
    struct websocket_reader reader;
};

_Static_assert(sizeof(struct connection) + sizeof(struct websocket) <= 768,
               "an idle socket is only these two, and there may be a million");

static bool is_open(const struct websocket *socket)
{
    return socket->stream->phase == STREAM_OPEN;
}

void websocket_send(struct websocket *socket, struct slice text)
{
    if (!is_open(socket))
        return;
    if (websocket_backlog(socket) > WEBSOCKET_BACKLOG_MAX) {
        limit_hit(LIMIT_SLOW_READER);
        stream_close(socket->stream);
        return;
    }
    websocket_put_frame(stream_output(socket->stream), WEBSOCKET_TEXT, text, NULL);
}

size_t websocket_backlog(const struct websocket *socket)
{
    return stream_backlog(socket->stream);
}

static void close_with(struct websocket *socket, uint16_t code, struct slice reason)
{
    if (!is_open(socket))
        return;
    if (code == WEBSOCKET_TOO_BIG)
        limit_hit(LIMIT_MESSAGE);
    websocket_put_close(stream_output(socket->stream), code, reason, NULL);
    stream_finish(socket->stream);
}

void websocket_close(struct websocket *socket, uint16_t code, const char *reason)
{
    close_with(socket, code, reason != NULL ? slice_of(reason) : (struct slice){0});
}

static void say_goodbye(void *socket)
{
    websocket_close(socket, WEBSOCKET_GOING_AWAY, "the server is stopping");
}

static size_t held(const void *socket)
{
    return ((const struct websocket *)socket)->reader.fragments.cap;
}

static bool refuse_unfinished(void *protocol)
{
    struct websocket *socket = protocol;
    websocket_close(socket, WEBSOCKET_TRY_LATER, DETAIL_NO_MEMORY);
    websocket_reader_fini(&socket->reader);
    return true;
}

static void act_on(struct websocket *socket, const struct websocket_event *event)
{
    switch (event->opcode) {
    case WEBSOCKET_TEXT:
    case WEBSOCKET_BINARY:
        /* Some libraries send as binary whatever they are given as bytes, JSON included. */
        if (event->opcode == WEBSOCKET_TEXT || slice_is_utf8(event->payload))
            socket->handlers->message(socket->context, event->payload);
        else
            websocket_close(socket, WEBSOCKET_UNSUPPORTED_DATA, "messages must be UTF-8 text");
        break;
    case WEBSOCKET_PING:
        websocket_put_frame(stream_output(socket->stream), WEBSOCKET_PONG, event->payload, NULL);
        break;
    case WEBSOCKET_CLOSE:
        close_with(socket, event->code, event->payload);
        break;
    case WEBSOCKET_CONTINUATION:
    case WEBSOCKET_PONG:
        break;
    }
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct websocket *socket = connection_of(stream)->protocol;
    struct websocket_event event;
    size_t was_held = held(socket);
    size_t taken = websocket_read(&socket->reader, bytes, len, &event);
    if (held(socket) != was_held)
        stream_schedule(stream);
    act_on(socket, &event);
    buf_fini(&event.storage);
    return taken;
}

/* The application hears as soon as no more messages can pass, not when the peer hangs up. */
static void report_if_closed(struct websocket *socket)
{
    const struct websocket_handlers *handlers = socket->handlers;
    if (!is_open(socket) && handlers != NULL) {
        socket->handlers = NULL;
        handlers->closed(socket->context);
    }
}

static bool on_flush(struct stream *stream)
{
    report_if_closed(connection_of(stream)->protocol);
    return false;
}

static void on_closed(struct stream *stream, int status)
{
    (void)status;
    struct websocket *socket = connection_of(stream)->protocol;
    report_if_closed(socket);
    websocket_reader_fini(&socket->reader);
    free(socket);
    connection_free(connection_of(stream));
}

struct websocket *websocket_start(struct connection *connection,
                                  const struct websocket_handlers *handlers, void *context)
{
    static const struct stream_handlers stream_handlers = {
        .received = on_received,
        .closed = on_closed,
        .flush = on_flush,
        .served = connection_weigh,
        .throttles = true,
    };
    static const struct protocol_hooks hooks = {held, refuse_unfinished, say_goodbye};
    struct websocket *socket = NEW(struct websocket);
    *socket = (struct websocket){
        .stream = &connection->stream,
        .handlers = handlers,
        .context = context,
        .reader = {.message_max = WEBSOCKET_MESSAGE_MAX, .expects_mask = true},
    };
    connection->protocol = socket;
    connection->hooks = &hooks;
    connection->stream.handlers = &stream_handlers;
    stream_set_deadline(&connection->stream, TIME_NEVER);
    return socket;
}
