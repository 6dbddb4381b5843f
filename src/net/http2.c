#include "net/http2.h"

#include "net/status.h"

/* nghttp2 handles all that it is given, and a request can be 13 bytes. Small pieces let the stream
 * end the connection's turn on time. */
enum { PIECE_MAX = 1024 };

enum {
    /* What an open stream costs us and nghttp2, without its buffers. */
    STREAM_BYTES = 1024,
    /* A piece can unpack to megabytes, so this much growth is weighed before the turn ends. */
    UNWEIGHED_MAX = 1 << 20,
};

static int on_stream_closed(nghttp2_session *session, int32_t id, uint32_t error, void *context)
{
    (void)error;
    struct http2 *http = context;
    struct http2_exchange *exchange = nghttp2_session_get_stream_user_data(session, id);
    if (exchange != NULL) {
        http2_request_drop(exchange);
        http->reply_bytes -= exchange->base.output.len - exchange->sent;
        exchange_abandon(&exchange->base);
    }
    return 0;
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct http2 *http = connection_of(stream)->protocol;
    len = MIN(len, PIECE_MAX);
    if (nghttp2_session_mem_recv(http->session, (const uint8_t *)bytes, len) < 0)
        stream_close(stream);
    stream_schedule(stream);
    if (http->request_bytes + http->reply_bytes > http->connection->held + UNWEIGHED_MAX)
        connection_weigh(stream);
    return len;
}

static struct http2_exchange *oldest_arriving(const struct http2 *http)
{
    return list_is_empty(&http->arriving)
               ? NULL
               : CONTAINER_OF(http->arriving.next, struct http2_exchange, base.link);
}

static bool awaits_application(const struct http2 *http)
{
    LIST_EACH (link, &http->answering) {
        if (CONTAINER_OF(link, struct exchange, link)->is_held)
            return true;
    }
    return false;
}

/* Returns whether it stopped for lack of room. */
static bool put_frames(struct http2 *http, struct stream *stream)
{
    while (stream_backlog(stream) <= STREAM_BACKLOG_PAUSE) {
        const uint8_t *frame;
        ssize_t len = nghttp2_session_mem_send(http->session, &frame);
        if (len < 0)
            stream_close(stream);
        if (len <= 0)
            return false;
        buf_put(stream_output(stream), (struct slice){(const char *)frame, (size_t)len});
    }
    return true;
}

static bool on_flush(struct stream *stream)
{
    struct http2 *http = connection_of(stream)->protocol;
    bool has_more = put_frames(http, stream);
    if (!nghttp2_session_want_read(http->session) && !nghttp2_session_want_write(http->session))
        stream_finish(stream);

    const struct http2_exchange *oldest = oldest_arriving(http);
    connection_set_deadline(http->connection, oldest != NULL ? oldest->start_ms : TIME_NEVER,
                            awaits_application(http));
    return has_more;
}

static void say_goodbye(void *protocol)
{
    struct http2 *http = protocol;
    nghttp2_submit_goaway(http->session, NGHTTP2_FLAG_NONE,
                          nghttp2_session_get_last_proc_stream_id(http->session), NGHTTP2_NO_ERROR,
                          NULL, 0);
}

static void refuse_begun_by(struct http2 *http, int64_t time_ms, int status, const char *detail)
{
    for (struct http2_exchange *oldest;
         (oldest = oldest_arriving(http)) != NULL && oldest->start_ms <= time_ms;) {
        http2_request_drop(oldest);
        exchange_refuse(&oldest->base, status, detail);
    }
}

static void on_timed_out(struct stream *stream)
{
    struct http2 *http = connection_of(stream)->protocol;
    int64_t timeout_ms = http->connection->server->options.request_timeout_ms;
    stream_schedule(stream);
    if (list_is_empty(&http->arriving) && !awaits_application(http)) {
        say_goodbye(http);
        stream_finish(stream);
    }
    refuse_begun_by(http, stream_now_ms(stream) - timeout_ms, 408, DETAIL_SLOW_REQUEST);
}

/* Whole buffers count, since a client may leave one byte of each unread. A stream that waits only
 * for the application is not the client's doing. */
static size_t held(const void *protocol)
{
    const struct http2 *http = protocol;
    size_t bytes = 0;
    LIST_EACH (link, &http->arriving) {
        bytes += STREAM_BYTES + CONTAINER_OF(link, struct http2_exchange, base.link)->input.cap;
    }
    LIST_EACH (link, &http->answering) {
        const struct exchange *exchange = CONTAINER_OF(link, struct exchange, link);
        if (!exchange->is_held || exchange->output.len > 0)
            bytes += STREAM_BYTES + exchange->output.cap;
    }
    return bytes;
}

static bool refuse_unfinished(void *protocol)
{
    struct http2 *http = protocol;
    if (list_is_empty(&http->arriving) || http->reply_bytes > 0)
        return false;
    refuse_begun_by(http, TIME_NEVER, 503, DETAIL_NO_MEMORY);
    return true;
}

static void on_closed(struct stream *stream, int status)
{
    (void)status;
    struct http2 *http = connection_of(stream)->protocol;
    nghttp2_session_del(http->session);
    while (!list_is_empty(&http->arriving))
        http2_request_drop(oldest_arriving(http));
    exchange_abandon_all(&http->answering);
    free(http);
    connection_free(connection_of(stream));
}

/* These calls fail only for lack of memory, which ends the program wherever it happens. */
static void open_session(struct http2 *http)
{
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, HTTP2_STREAMS_MAX},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, HTTP2_STREAM_WINDOW},
    };
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *option;
    int status = nghttp2_session_callbacks_new(&callbacks) | nghttp2_option_new(&option);
    ASSERT(status == 0);
    http2_request_listen(callbacks);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    /* They would be kept only for the priority tree. */
    nghttp2_option_set_no_closed_streams(option, true);
    nghttp2_option_set_stream_reset_rate_limit(option, HTTP2_RESETS_MAX, HTTP2_RESETS_PER_SECOND);

    status = nghttp2_session_server_new2(&http->session, callbacks, http, option);
    ASSERT(status == 0);
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);

    status =
        nghttp2_submit_settings(http->session, NGHTTP2_FLAG_NONE, settings, ARRAY_LEN(settings));
    status |= nghttp2_session_set_local_window_size(http->session, NGHTTP2_FLAG_NONE, 0,
                                                    HTTP2_CONNECTION_WINDOW);
    ASSERT(status == 0);
}

void http2_start(struct connection *connection)
{
    static const struct stream_handlers handlers = {
        .received = on_received,
        .closed = on_closed,
        .flush = on_flush,
        .served = connection_weigh,
        .timed_out = on_timed_out,
        .throttles = true,
    };
    static const struct protocol_hooks hooks = {held, refuse_unfinished, say_goodbye};
    struct http2 *http = NEW(struct http2);
    http->connection = connection;
    list_init(&http->arriving);
    list_init(&http->answering);
    open_session(http);
    connection->protocol = http;
    connection->hooks = &hooks;
    connection->stream.handlers = &handlers;
}
