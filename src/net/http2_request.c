#include "base/url.h"
#include "net/http2.h"
#include "net/status.h"

enum {
    PSEUDO_HEADERS = 4, /* Method, scheme, authority and path. */
    HEADERS_MAX = SERVER_HEADERS_MAX + PSEUDO_HEADERS,
    USUAL_REQUEST = 900, /* One allocation holds most, and is small enough for malloc's cache. */
};

static struct http2_exchange *arriving_on(nghttp2_session *session, int32_t id)
{
    struct http2_exchange *exchange = nghttp2_session_get_stream_user_data(session, id);
    return exchange != NULL && exchange->is_arriving ? exchange : NULL;
}

static struct slice body_of(const struct http2_exchange *exchange)
{
    return (struct slice){exchange->input.data + exchange->head_len,
                          exchange->input.len - exchange->head_len};
}

static void keep(struct http2_exchange *exchange, const uint8_t *bytes, size_t len)
{
    buf_put(&exchange->input, (struct slice){(const char *)bytes, len});
    exchange->http->request_bytes += len;
}

void http2_request_drop(struct http2_exchange *exchange)
{
    if (!exchange->is_arriving)
        return;
    exchange->is_arriving = false;
    exchange->http->request_bytes -= exchange->input.len;
    buf_fini(&exchange->input);
    list_remove(&exchange->base.link);
    list_push(&exchange->http->answering, &exchange->base.link);
}

/* The rest of the request is read and dropped. RFC 9113 would let us reset the stream instead,
 * but curl 7.88 then loses the refusal. */
#define REFUSE(exchange, status, ...)                                                              \
    do {                                                                                           \
        struct diag diag;                                                                          \
        diag_set(&diag, __VA_ARGS__);                                                              \
        http2_request_drop(exchange);                                                              \
        exchange_refuse(&(exchange)->base, status, diag.text);                                     \
    } while (0)

static struct slice take_text(const char **at)
{
    struct slice text = slice_of(*at);
    *at += text.len + 1;
    return text;
}

static void hand_over(struct http2_exchange *exchange, struct slice body)
{
    struct header headers[HEADERS_MAX];
    struct request request = {.body = body, .is_grpc = exchange->base.is_grpc, .headers = headers};
    const char *at = exchange->input.data;
    for (size_t i = 0; i < exchange->header_count; i++) {
        struct slice name = take_text(&at);
        struct slice value = take_text(&at);
        if (name.data[0] != ':')
            headers[request.header_count++] = (struct header){name, value};
        else if (slice_eq(name, SLICE(":authority")))
            headers[request.header_count++] = (struct header){SLICE_INIT("host"), value};
        else if (slice_eq(name, SLICE(":method")))
            request.method = exchange->base.is_head ? SLICE("GET") : value;
        else if (slice_eq(name, SLICE(":path")))
            url_split_target(value, &request.path, &request.query);
    }
    /* Only nghttp2 closes streams, and it is waiting for us: the exchange outlives the handler. */
    exchange_hand_over(&exchange->base, &exchange->http->connection->server->options, &request);
    if (!exchange->is_dialogue || exchange->is_done || exchange->base.is_held)
        http2_request_drop(exchange);
}

/* Makes way for the dialogue's next message. The headers stay, to be handed over with it. */
static void forget(struct http2_exchange *exchange, struct slice message)
{
    struct slice body = body_of(exchange);
    size_t len = GRPC_PREFIX_LEN + message.len;
    memmove(exchange->input.data + exchange->head_len, body.data + len, body.len - len);
    exchange->input.len -= len;
    exchange->http->request_bytes -= len;
}

/* A call is handed over at its message's end, not its stream's. Otherwise the client of a
 * streaming method would wait in vain to hear that there is no such method. */
static void review_call(struct http2_exchange *exchange, bool has_ended)
{
    struct slice message;
    enum grpc_framing framing = grpc_unframe(body_of(exchange), SERVER_BODY_MAX, &message);
    if (framing == GRPC_EXCESS && exchange->is_dialogue)
        framing = GRPC_WHOLE;
    switch (framing) {
    case GRPC_WHOLE:
        hand_over(exchange, message);
        if (exchange->is_arriving)
            forget(exchange, message);
        break;
    case GRPC_PARTIAL:
        if (has_ended && exchange->has_trailers && body_of(exchange).len == 0) {
            http2_request_drop(exchange);
            http2_end_dialogue(exchange, GRPC_OK, (struct slice){0});
        } else if (has_ended) {
            REFUSE(exchange, 500, "the call ended before its message did");
        }
        break;
    case GRPC_COMPRESSED:
        REFUSE(exchange, 501, "compressed messages are not supported");
        break;
    case GRPC_TOO_LARGE:
        REFUSE(exchange, 413, DETAIL_LONG_BODY, SERVER_BODY_MAX);
        break;
    case GRPC_EXCESS:
        REFUSE(exchange, 501, "a call may have only one message");
        break;
    }
}

/* After each frame. Frames are small, so none goes far past a limit before it is seen here. */
static void review(struct http2_exchange *exchange, bool has_ended)
{
    const struct http2 *http = exchange->http;
    if (exchange->head_len > SERVER_HEAD_MAX)
        REFUSE(exchange, 431, DETAIL_LONG_HEAD, SERVER_HEAD_MAX);
    else if (exchange->header_count > HEADERS_MAX)
        REFUSE(exchange, 431, DETAIL_MANY_HEADERS, SERVER_HEADERS_MAX);
    else if (http->request_bytes > HTTP2_BODIES_MAX)
        REFUSE(exchange, 503, "a connection may have at most %d bytes of unfinished requests",
               HTTP2_BODIES_MAX);
    else if (http->reply_bytes > HTTP2_REPLIES_MAX)
        REFUSE(exchange, 503, "a connection may have at most %d bytes of unread replies",
               HTTP2_REPLIES_MAX);
    else if (exchange->base.is_grpc)
        review_call(exchange, has_ended);
    else if (MAX(body_of(exchange).len, exchange->announced_len) > SERVER_BODY_MAX)
        REFUSE(exchange, 413, DETAIL_LONG_BODY, SERVER_BODY_MAX);
    else if (has_ended)
        hand_over(exchange, body_of(exchange));
}

/* As opposed to trailers. */
static bool opens_request(const nghttp2_frame *frame)
{
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    if (!opens_request(frame))
        return 0;
    struct http2 *http = context;
    struct http2_exchange *exchange = mem_alloc(sizeof *exchange);
    *exchange = (struct http2_exchange){
        .base.transport = &http2_transport,
        .http = http,
        .id = frame->hd.stream_id,
        .is_arriving = true,
        .start_ms = stream_now_ms(&http->connection->stream),
    };
    buf_reserve(&exchange->input, USUAL_REQUEST);
    list_push(&http->arriving, &exchange->base.link);
    return nghttp2_session_set_stream_user_data(session, exchange->id, exchange);
}

/* Notes what a refusal needs to know, even of a head too long to keep. */
static void note(struct http2_exchange *exchange, struct slice name, struct slice value)
{
    if (slice_eq(name, SLICE(":method")))
        exchange->base.is_head = slice_eq(value, SLICE("HEAD"));
    else if (slice_eq(name, SLICE(":path")))
        exchange->is_dialogue = grpc_is_dialogue(value);
    else if (slice_eq(name, SLICE("content-type")))
        exchange->base.is_grpc = !exchange->base.is_head && grpc_is_content_type(value);
    else if (slice_eq(name, SLICE("content-length")))
        slice_to_u64(value, &exchange->announced_len);
}

/* nghttp2 lets no NUL into a name or a value, and ends each with one. */
static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_len, const uint8_t *value, size_t value_len, uint8_t flags,
                     void *context)
{
    (void)flags, (void)context;
    struct http2_exchange *exchange = arriving_on(session, frame->hd.stream_id);
    if (exchange == NULL || !opens_request(frame))
        return 0;
    note(exchange, (struct slice){(const char *)name, name_len},
         (struct slice){(const char *)value, value_len});
    exchange->header_count++;
    exchange->head_len += name_len + 1 + value_len + 1;
    if (exchange->head_len <= SERVER_HEAD_MAX) {
        keep(exchange, name, name_len + 1);
        keep(exchange, value, value_len + 1);
    }
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t len, void *context)
{
    (void)flags, (void)context;
    struct http2_exchange *exchange = arriving_on(session, id);
    if (exchange != NULL)
        keep(exchange, bytes, len);
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    (void)context;
    if (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA)
        return 0;
    struct http2_exchange *exchange = arriving_on(session, frame->hd.stream_id);
    /* Again for as long as a dialogue takes a message off its input. */
    for (size_t len = SIZE_MAX;
         exchange != NULL && exchange->is_arriving && exchange->input.len != len;) {
        len = exchange->input.len;
        review(exchange, frame->hd.flags & NGHTTP2_FLAG_END_STREAM);
    }
    return 0;
}

void http2_request_listen(nghttp2_session_callbacks *callbacks)
{
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
}
