#include "cluster/desk.h"

#include "net/listener.h"
#include "ring/member.h"

/* Until its first frame, a visitor has not shown that it holds the secret. */
enum { GREETING_TIMEOUT_MS = 5000, VISITORS_MAX = 2 * MEMBERS_MAX, KEEPALIVE_SECONDS = 30 };

struct desk {
    struct desk_options options;
    struct listener *listener;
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

static void on_accepted(void *context, int fd)
{
    static const struct stream_handlers handlers = {
        .received = on_received, .closed = on_closed, .throttles = true};
    struct desk *desk = context;
    struct visitor *visitor = NEW(struct visitor);
    visitor->desk = desk;
    list_push(&desk->visitors, &visitor->link);
    stream_accept(&visitor->stream, desk->options.hub, &handlers, fd);
    stream_secure(&visitor->stream, desk->options.tls, NULL);
    stream_set_deadline(&visitor->stream, stream_now_ms(&visitor->stream) + GREETING_TIMEOUT_MS);
    uv_tcp_keepalive(&visitor->stream.tcp, 1, KEEPALIVE_SECONDS);
    if (++desk->visitor_count > VISITORS_MAX)
        stream_abort(&visitor->stream, UV_EMFILE);
}

enum err desk_open(uv_loop_t *loop, struct sockaddr_storage *address,
                   const struct desk_options *options, struct desk **out, struct diag *diag)
{
    struct listener *listener;
    TRY(listener_bind(loop, address, &listener, diag));
    struct desk *desk = NEW(struct desk);
    desk->options = *options;
    list_init(&desk->visitors);
    desk->listener = listener;
    *out = desk;
    return OK;
}

enum err desk_listen(struct desk *desk, struct diag *diag)
{
    return listener_start(desk->listener, on_accepted, desk, diag);
}

void desk_close(struct desk *desk)
{
    LIST_EACH (link, &desk->visitors) {
        struct visitor *visitor = CONTAINER_OF(link, struct visitor, link);
        show_out(visitor);
        stream_close(&visitor->stream);
    }
    listener_close(desk->listener);
    free(desk);
}
