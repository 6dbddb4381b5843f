#include "cluster/line.h"

enum {
    /* A node may take long over a question, but never over an echo. */
    ECHO_AFTER_MS = 250,
    ECHO_TIMEOUT_MS = 750,
    REDIAL_MS = 50,
    BACKLOG_MAX = 64 << 20,
};

struct line {
    struct line_options options;
    struct stream stream;
    struct list calls; /* Oldest first, as their answers mostly come. */
    struct line_call echo;
    uint32_t last_number;
    int64_t redial_ms;
    bool has_stream, is_down, is_echoing, is_freed;
};

static struct line *line_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct line, stream);
}

static void await_answers(struct line *line)
{
    int64_t due_ms =
        stream_now_ms(&line->stream) + (line->is_echoing ? ECHO_TIMEOUT_MS : ECHO_AFTER_MS);
    stream_set_deadline(&line->stream, list_is_empty(&line->calls) ? TIME_NEVER : due_ms);
}

static void put(struct line *line, struct frame frame, struct slice body, struct line_call *call)
{
    if (call != NULL) {
        bool was_idle = list_is_empty(&line->calls);
        frame.call = call->number = line->last_number = line->last_number % UINT32_MAX + 1;
        list_push(&line->calls, &call->link);
        if (was_idle)
            await_answers(line);
    }
    frame_put(stream_output(&line->stream), frame, body);
}

static void on_echo(struct line_call *call, enum answer_kind kind, struct slice body)
{
    (void)body;
    struct line *line = CONTAINER_OF(call, struct line, echo);
    line->is_echoing = false;
    line->is_down &= kind != ANSWERED;
}

static void send_echo(struct line *line)
{
    line->is_echoing = true;
    put(line, (struct frame){.kind = ASK_ECHO}, (struct slice){0}, &line->echo);
    await_answers(line);
}

static void on_timed_out(struct stream *stream)
{
    if (line_of(stream)->is_echoing)
        stream_abort(stream, UV_ETIMEDOUT);
    else
        send_echo(line_of(stream));
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct line *line = line_of(stream);
    struct frame frame;
    struct slice body;
    size_t taken = frame_take((struct slice){bytes, len}, &frame, &body);
    if (taken == SIZE_MAX) {
        stream_abort(stream, UV_EPROTO);
        return 0;
    }
    for (struct list *link = line->calls.next; taken > 0 && link != &line->calls;
         link = link->next) {
        struct line_call *call = CONTAINER_OF(link, struct line_call, link);
        if (call->number == frame.call) {
            list_remove(link);
            call->done(call, MIN(frame.kind, NOT_UNDERSTOOD), body);
            break;
        }
    }
    await_answers(line);
    return taken;
}

static void fail_calls(struct line *line)
{
    line->is_down = true;
    while (!list_is_empty(&line->calls)) {
        struct line_call *call = CONTAINER_OF(list_shift(&line->calls), struct line_call, link);
        call->done(call, UNREACHED, (struct slice){0});
    }
}

static void on_closed(struct stream *stream, int status)
{
    (void)status;
    struct line *line = line_of(stream);
    if (line->is_freed) {
        free(line);
        return;
    }
    line->redial_ms = stream_now_ms(stream) + REDIAL_MS;
    fail_calls(line);
    line->has_stream = false;
    line->options.broke(line->options.context);
}

static void dial(struct line *line)
{
    static const struct stream_handlers handlers = {
        .received = on_received, .closed = on_closed, .timed_out = on_timed_out};
    line->has_stream = true;
    stream_connect(&line->stream, line->options.hub, &handlers, &line->options.address);
    stream_secure(&line->stream, line->options.tls, NULL);
    send_echo(line);
}

void line_mend(struct line *line)
{
    if (line->is_down && !line->has_stream)
        dial(line);
}

bool line_send(struct line *line, struct frame frame, struct slice body, struct line_call *call)
{
    if (line->is_freed)
        return false;
    if (!line->has_stream && (!line->is_down || stream_now_ms(&line->stream) >= line->redial_ms))
        dial(line);
    if (line->is_down || body.len > FRAME_BODY_MAX || stream_backlog(&line->stream) > BACKLOG_MAX)
        return false;
    put(line, frame, body, call);
    return true;
}

struct line *line_new(const struct line_options *options)
{
    struct line *line = NEW(struct line);
    line->options = *options;
    line->echo.done = on_echo;
    list_init(&line->calls);
    return line;
}

void line_free(struct line *line)
{
    line->is_freed = true;
    fail_calls(line);
    if (line->has_stream)
        stream_close(&line->stream);
    else
        free(line);
}
