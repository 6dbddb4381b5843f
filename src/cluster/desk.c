#include "cluster/desk.h"

#include "ring/member.h"

/* Until its first frame, a visitor has not shown that it holds the secret. */
enum { GREETING_TIMEOUT_MS = 5000, VISITORS_MAX = 2 * MEMBERS_MAX, KEEPALIVE_SECONDS = 30 };

struct desk {
    struct desk_options options;
    uv_tcp_t listener;
    struct list visitors;
    size_t visitor_count;
};

/* Outlives its stream until its last question is answered. */
struct visitor {
    struct stream stream;
    struct desk *desk; /* NULL once that has closed. */
    struct list link;
    size_t questions;
    bool is_gone;
};

static void free_if_done(struct visitor *visitor)
{
    if (visitor->is_gone && visitor->questions == 0)
        free(visitor);
}

void question_answer(struct question question, enum answer_kind kind, struct slice body)
{
    struct visitor *visitor = question.visitor;
    if (!visitor->is_gone && question.frame.call != 0)
        frame_put(stream_output(&visitor->stream),
                  (struct frame){.call = question.frame.call, .kind = kind}, body);
    visitor->questions--;
    free_if_done(visitor);
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct visitor *visitor = CONTAINER_OF(stream, struct visitor, stream);
    struct question question = {.visitor = visitor};
    struct slice body;
    size_t taken = frame_take((struct slice){bytes, len}, &question.frame, &body);
    if (taken == SIZE_MAX || visitor->desk == NULL) {
        stream_close(stream);
        return 0;
    }
    if (taken > 0) {
        stream_set_deadline(stream, TIME_NEVER);
        visitor->questions++;
        visitor->desk->options.asked(visitor->desk->options.context, question, body);
    }
    return taken;
}

static void show_out(struct visitor *visitor)
{
    if (visitor->desk != NULL)
        visitor->desk->visitor_count--;
    visitor->desk = NULL;
    list_remove(&visitor->link);
}

static void on_closed(struct stream *stream, int status)
{
    (void)status;
    struct visitor *visitor = CONTAINER_OF(stream, struct visitor, stream);
    show_out(visitor);
    visitor->is_gone = true;
    free_if_done(visitor);
}

static void on_connection(uv_stream_t *listener, int status)
{
    static const struct stream_handlers handlers = {
        .received = on_received, .closed = on_closed, .throttles = true};
    if (status < 0)
        return;
    struct desk *desk = listener->data;
    struct visitor *visitor = NEW(struct visitor);
    visitor->desk = desk;
    list_push(&desk->visitors, &visitor->link);
    stream_accept(&visitor->stream, desk->options.hub, &handlers, listener);
    stream_secure(&visitor->stream, desk->options.tls, NULL);
    stream_set_deadline(&visitor->stream, stream_now_ms(&visitor->stream) + GREETING_TIMEOUT_MS);
    uv_tcp_keepalive(&visitor->stream.tcp, 1, KEEPALIVE_SECONDS);
    if (++desk->visitor_count > VISITORS_MAX)
        stream_abort(&visitor->stream, UV_EMFILE);
}

enum err desk_open(uv_loop_t *loop, struct sockaddr_storage *address,
                   const struct desk_options *options, struct desk **out, struct diag *diag)
{
    struct desk *desk = NEW(struct desk);
    desk->options = *options;
    list_init(&desk->visitors);
    uv_tcp_init(loop, &desk->listener);
    desk->listener.data = desk;

    int size = sizeof *address;
    int status = uv_tcp_bind(&desk->listener, (struct sockaddr *)address, 0);
    if (status == 0)
        status = uv_tcp_getsockname(&desk->listener, (struct sockaddr *)address, &size);
    if (status < 0) {
        char text[ADDRESS_TEXT_SIZE];
        address_format(address, text);
        desk_close(desk);
        return FAIL(diag, ERR_UNAVAILABLE, "cannot listen on %s: %s", text, uv_strerror(status));
    }
    *out = desk;
    return OK;
}

enum err desk_listen(struct desk *desk, struct diag *diag)
{
    int status = uv_listen((uv_stream_t *)&desk->listener, SOMAXCONN, on_connection);
    if (status < 0)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot listen for the ring: %s", uv_strerror(status));
    return OK;
}

static void free_desk(uv_handle_t *listener)
{
    free(listener->data);
}

void desk_close(struct desk *desk)
{
    LIST_EACH (link, &desk->visitors) {
        struct visitor *visitor = CONTAINER_OF(link, struct visitor, link);
        show_out(visitor);
        stream_close(&visitor->stream);
    }
    uv_close((uv_handle_t *)&desk->listener, free_desk);
}
