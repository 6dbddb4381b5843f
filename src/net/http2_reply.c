/* A reply's headers go to nghttp2 at once. Its body waits in the exchange, and nghttp2 pulls it
 * as flow control allows. */
#include "base/digits.h"
#include "net/http2.h"
#include "net/status.h"

enum { FIELDS_MAX = 5 + SERVER_ADDED_HEADERS_MAX };

struct head {
    nghttp2_nv fields[FIELDS_MAX];
    size_t count;
};

static void add(struct head *head, struct slice name, struct slice value)
{
    if (name.len == 0 || value.len == 0)
        return;
    ASSERT(head->count < FIELDS_MAX);
    head->fields[head->count++] = (nghttp2_nv){.name = (uint8_t *)name.data,
                                               .namelen = name.len,
                                               .value = (uint8_t *)value.data,
                                               .valuelen = value.len};
}

static void add_added(struct head *head, const struct http2_exchange *exchange)
{
    for (struct slice added = buf_slice(&exchange->base.added); added.len > 0;) {
        struct header header = exchange_take_added(&added);
        add(head, header.name, header.value);
    }
}

static struct slice decimal(char scratch[DIGITS_ROOM], size_t value)
{
    return (struct slice){scratch, (size_t)(digits_put(scratch, value) - scratch)};
}

static struct stream *stream_of(const struct http2_exchange *exchange)
{
    return &exchange->http->connection->stream;
}

/* Drops what was sent once that is half the buffer, so that each byte moves once on average. */
static void mark_sent(struct http2_exchange *exchange, size_t len)
{
    exchange->sent += len;
    exchange->http->reply_bytes -= len;
    if (exchange->sent >= exchange->base.output.len / 2) {
        buf_consume(&exchange->base.output, exchange->sent);
        exchange->sent = 0;
    }
}

static ssize_t pull_body(nghttp2_session *session, int32_t id, uint8_t *out, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)context;
    struct http2_exchange *exchange = source->ptr;
    size_t left = exchange->base.output.len - exchange->sent;
    if (left == 0 && !exchange->is_done)
        return NGHTTP2_ERR_DEFERRED;

    size_t len = MIN(left, room);
    if (len > 0)
        memcpy(out, exchange->base.output.data + exchange->sent, len);
    mark_sent(exchange, len);
    if (len < left || !exchange->is_done)
        return (ssize_t)len;

    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (exchange->has_trailers) {
        struct head trailers = {0};
        if (exchange->is_dialogue)
            add_added(&trailers, exchange);
        else
            add(&trailers, SLICE("grpc-status"), SLICE("0"));
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        if (nghttp2_submit_trailer(session, id, trailers.fields, trailers.count) < 0)
            return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
    return (ssize_t)len;
}

/* Sends `head`, and then what the exchange has and will have for a body. */
static void submit(struct http2_exchange *exchange, const struct head *head, bool is_done)
{
    size_t body_len = exchange->base.output.len;
    exchange->is_done = is_done;
    exchange->http->reply_bytes += body_len;

    nghttp2_data_provider body = {.source.ptr = exchange, .read_callback = pull_body};
    if (nghttp2_submit_response(exchange->http->session, exchange->id, head->fields, head->count,
                                is_done && body_len == 0 ? NULL : &body) < 0)
        stream_close(stream_of(exchange));
    stream_schedule(stream_of(exchange));
}

static struct head start_head(const struct http2_exchange *exchange, struct slice status,
                              struct slice content_type)
{
    struct head head = {0};
    add(&head, SLICE(":status"), status);
    add(&head, SLICE("content-type"), content_type);
    /* No cache sits on a gRPC call. */
    if (!exchange->base.is_grpc)
        add(&head, SLICE("date"), server_date(exchange->http->connection->server));
    add_added(&head, exchange);
    return head;
}

static void send_reply(struct exchange *base, const struct reply *reply)
{
    struct http2_exchange *exchange = http2_exchange_of(base);
    char status[DIGITS_ROOM], length[DIGITS_ROOM];
    struct head head =
        start_head(exchange, decimal(status, (size_t)reply->status), reply->content_type);
    add(&head, reply->extra.name, reply->extra.value);
    if (status_has_body(reply->status)) {
        add(&head, SLICE("content-length"), decimal(length, reply->body.len));
        if (!base->is_head)
            buf_put(&base->output, reply->body);
    }
    submit(exchange, &head, true);
}

static void send_grpc_reply(struct exchange *base, enum grpc_status status, struct slice payload)
{
    struct http2_exchange *exchange = http2_exchange_of(base);
    struct head head = start_head(exchange, SLICE("200"), SLICE("application/grpc"));
    if (status == GRPC_OK) {
        grpc_frame(&base->output, payload);
        exchange->has_trailers = true;
        submit(exchange, &head, true);
        return;
    }

    /* A failure is one block that is both headers and trailers. */
    char code[DIGITS_ROOM];
    struct buf text = {0};
    grpc_put_status_message(&text, payload);
    add(&head, SLICE("grpc-accept-encoding"), SLICE("identity"));
    add(&head, SLICE("grpc-status"), decimal(code, status));
    add(&head, SLICE("grpc-message"), buf_slice(&text));
    submit(exchange, &head, true);
    buf_fini(&text);
}

static void begin_stream(struct exchange *base, struct slice content_type)
{
    struct http2_exchange *exchange = http2_exchange_of(base);
    struct head head = start_head(exchange, SLICE("200"), content_type);
    add(&head, SLICE("cache-control"), SLICE("no-cache"));
    submit(exchange, &head, base->is_head);
}

static void write_stream(struct exchange *base, struct slice bytes)
{
    struct http2_exchange *exchange = http2_exchange_of(base);
    buf_put(&base->output, bytes);
    exchange->http->reply_bytes += bytes.len;
    /* This fails, harmlessly, when the body was not waiting. */
    nghttp2_session_resume_data(exchange->http->session, exchange->id);
    stream_schedule(stream_of(exchange));
}

static void end_stream(struct exchange *base)
{
    http2_exchange_of(base)->is_done = true;
    write_stream(base, (struct slice){0});
}

static void forget_added(struct exchange *base)
{
    base->added.len = base->added_count = 0;
}

/* With the head gone, added headers become the trailers. */
void http2_end_dialogue(struct http2_exchange *exchange, enum grpc_status status,
                        struct slice detail)
{
    char code[DIGITS_ROOM];
    struct buf text = {0};
    grpc_put_status_message(&text, detail);
    forget_added(&exchange->base);
    exchange_add_header(&exchange->base, SLICE("grpc-status"), decimal(code, status));
    exchange_add_header(&exchange->base, SLICE("grpc-message"), buf_slice(&text));
    buf_fini(&text);
    end_stream(&exchange->base);
}

static void send_in_dialogue(struct http2_exchange *exchange, struct slice message)
{
    if (!exchange->has_trailers) {
        struct head head = start_head(exchange, SLICE("200"), SLICE("application/grpc"));
        exchange->has_trailers = true;
        submit(exchange, &head, false);
    }
    struct buf framed = {0};
    grpc_frame(&framed, message);
    write_stream(&exchange->base, buf_slice(&framed));
    buf_fini(&framed);
    forget_added(&exchange->base);
    if (!exchange->is_arriving)
        http2_end_dialogue(exchange, GRPC_OK, (struct slice){0});
}

static void send_grpc(struct exchange *base, enum grpc_status status, struct slice payload)
{
    struct http2_exchange *exchange = http2_exchange_of(base);
    if (exchange->is_dialogue && status == GRPC_OK)
        send_in_dialogue(exchange, payload);
    else if (exchange->has_trailers)
        http2_end_dialogue(exchange, status, payload);
    else
        send_grpc_reply(base, status, payload);
}

static size_t backlog_of(const struct exchange *base)
{
    const struct http2_exchange *exchange = http2_exchange_of(base);
    return base->output.len - exchange->sent + stream_backlog(stream_of(exchange));
}

static void cut_stream(struct exchange *base)
{
    struct http2_exchange *exchange = http2_exchange_of(base);
    nghttp2_submit_rst_stream(exchange->http->session, NGHTTP2_FLAG_NONE, exchange->id,
                              NGHTTP2_CANCEL);
    stream_schedule(stream_of(exchange));
}

const struct exchange_transport http2_transport = {
    .reply = send_reply,
    .reply_grpc = send_grpc,
    .begin = begin_stream,
    .write = write_stream,
    .end = end_stream,
    .backlog = backlog_of,
    .cut = cut_stream,
};
