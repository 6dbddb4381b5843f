/* Exchanges queue in the order of their requests. The first writes straight to the stream, and
 * the others park their output until they are first. */
#include "net/http1.h"

#include "net/exchange.h"
#include "net/http1_parser.h"
#include "net/http1_writer.h"
#include "net/status.h"
#include "net/websocket.h"

struct http1 {
    struct connection *connection;
    struct list queue;
    size_t queue_len, parked_bytes;
    struct http1_exchange *spare; /* Replies given at once all reuse this one. */
    struct slice websocket_key;   /* While the handler of a handshake runs. */
    int64_t request_start_ms;
    bool upgrade_waits; /* The next request is a handshake, which needs the queue to itself. */
    bool reads_no_more, writes_no_more;
    struct http1_parser parser;
};

struct http1_exchange {
    struct exchange base;
    struct http1 *http;
    struct http1_terms terms;
    bool is_streaming, is_done;
};

static struct http1_exchange *exchange_of(const struct exchange *base)
{
    return CONTAINER_OF(base, struct http1_exchange, base);
}

static struct http1_exchange *first_exchange(const struct http1 *http)
{
    return http->queue_len > 0 ? CONTAINER_OF(http->queue.next, struct http1_exchange, base.link)
                               : NULL;
}

/* Replies */

static void finish(struct http1 *http)
{
    http->writes_no_more = true;
    stream_finish(&http->connection->stream);
}

/* Drops the exchanges at the front that are done, and sends what their successors parked. */
static void advance(struct http1 *http)
{
    for (struct http1_exchange *first; !http->writes_no_more && (first = first_exchange(http));) {
        struct buf *parked = &first->base.output;
        if (parked->len > 0) {
            buf_put(stream_output(&http->connection->stream), buf_slice(parked));
            http->parked_bytes -= parked->len;
            buf_fini(parked);
        }
        if (!first->is_done)
            return;
        if (!first->terms.keeps_alive)
            finish(http);
        list_shift(&http->queue);
        http->queue_len--;
        buf_fini(&first->base.added);
        free(http->spare);
        http->spare = first;
    }
}

/* Where the exchange's next bytes go. Follow with close_output(). */
static struct buf *open_output(struct http1_exchange *exchange)
{
    struct http1 *http = exchange->http;
    http->parked_bytes -= exchange->base.output.len;
    if (exchange == first_exchange(http) && !http->writes_no_more)
        return stream_output(&http->connection->stream);
    return &exchange->base.output;
}

static void close_output(struct http1_exchange *exchange, bool is_done)
{
    exchange->http->parked_bytes += exchange->base.output.len;
    exchange->is_done = is_done;
    if (is_done)
        advance(exchange->http);
}

static struct slice date_for(const struct http1_exchange *exchange)
{
    return server_date(exchange->http->connection->server);
}

static void send_reply(struct exchange *base, const struct reply *reply)
{
    struct http1_exchange *exchange = exchange_of(base);
    struct buf *out = open_output(exchange);
    http1_put_head(out, exchange->terms, date_for(exchange), buf_slice(&base->added), reply);
    if (!base->is_head && status_has_body(reply->status))
        buf_put(out, reply->body);
    close_output(exchange, true);
}

static void begin_stream(struct exchange *base, struct slice content_type)
{
    struct http1_exchange *exchange = exchange_of(base);
    /* With HEAD, closing is how an endless stream ends for the client and the application. */
    if (exchange->terms.is_1_0 || base->is_head) {
        exchange->terms.keeps_alive = false;
        exchange->http->reads_no_more = true;
    }
    exchange->is_streaming = true;
    http1_put_stream_head(open_output(exchange), exchange->terms, date_for(exchange),
                          buf_slice(&base->added), content_type);
    close_output(exchange, false);
}

static void write_stream(struct exchange *base, struct slice bytes)
{
    struct http1_exchange *exchange = exchange_of(base);
    struct buf *out = open_output(exchange);
    if (!base->is_head)
        http1_put_chunk(out, exchange->terms, bytes);
    close_output(exchange, bytes.len == 0);
}

static void end_stream(struct exchange *base)
{
    write_stream(base, (struct slice){0});
}

static size_t backlog_of(const struct exchange *base)
{
    return base->output.len + stream_backlog(&exchange_of(base)->http->connection->stream);
}

static void cut_stream(struct exchange *base)
{
    stream_close(&exchange_of(base)->http->connection->stream);
}

struct websocket *exchange_upgrade(struct exchange *exchange,
                                   const struct websocket_handlers *handlers, void *context)
{
    ASSERT(exchange->transport != NULL && exchange->transport->reply == send_reply);
    struct http1 *http = exchange_of(exchange)->http;
    ASSERT(http->websocket_key.len > 0);
    exchange->is_held = false;
    visit_end(exchange, 101, NULL);
    http1_put_upgrade(stream_output(&http->connection->stream), buf_slice(&exchange->added),
                      http->websocket_key);
    return websocket_start(http->connection, handlers, context);
}

/* Requests */

static struct http1_exchange *enqueue(struct http1 *http, struct http1_terms terms, bool is_head)
{
    static const struct exchange_transport transport = {
        .reply = send_reply,
        .begin = begin_stream,
        .write = write_stream,
        .end = end_stream,
        .backlog = backlog_of,
        .cut = cut_stream,
    };
    struct http1_exchange *exchange = http->spare ? http->spare : mem_alloc(sizeof *exchange);
    http->spare = NULL;
    *exchange = (struct http1_exchange){
        .base = {.transport = &transport, .is_head = is_head}, .http = http, .terms = terms};
    list_push(&http->queue, &exchange->base.link);
    http->queue_len++;
    http->reads_no_more |= !terms.keeps_alive;
    return exchange;
}

/* The refusal follows the replies to earlier requests, and is the connection's last. */
static void refuse(struct http1 *http, bool is_head, int status, const char *detail)
{
    exchange_refuse(&enqueue(http, (struct http1_terms){0}, is_head)->base, status, detail);
}

static void ask_for_body(struct http1 *http)
{
    struct http1_exchange *interim =
        enqueue(http, (struct http1_terms){.keeps_alive = true}, false);
    buf_put(open_output(interim), SLICE("HTTP/1.1 100 Continue\r\n\r\n"));
    close_output(interim, true);
}

static void free_http(struct http1 *http)
{
    exchange_abandon_all(&http->queue);
    free(http->spare);
    free(http);
}

static void hand_over(struct http1 *http, const struct http1_message *message)
{
    struct connection *connection = http->connection;
    struct http1_terms terms = {.is_1_0 = message->is_1_0, .keeps_alive = message->keeps_alive};
    if (message->request.wants_websocket)
        http->websocket_key = request_header(&message->request, SLICE("sec-websocket-key"));

    exchange_hand_over(&enqueue(http, terms, message->is_head)->base, &connection->server->options,
                       &message->request);
    http->websocket_key = (struct slice){0};
    if (connection->protocol != http)
        free_http(http);
}

static bool is_full(const struct http1 *http)
{
    return http->queue_len >= (http->upgrade_waits ? 1 : HTTP1_PIPELINE_MAX) ||
           http->parked_bytes > HTTP1_PARKED_MAX;
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct http1 *http = connection_of(stream)->protocol;
    if (http->reads_no_more)
        return len;
    stream_schedule(stream);
    if (http->parser.parsed == 0) {
        if (is_full(http)) {
            stream_pause(stream);
            return 0;
        }
        http->request_start_ms = stream_now_ms(stream);
    }

    struct http1_message message;
    enum http1_progress progress = http1_parse(&http->parser, bytes, len, &message);
    if (progress == HTTP1_REFUSED) {
        refuse(http, message.is_head, message.status, message.diag.text);
        return len;
    }
    if (progress == HTTP1_EXPECTING)
        ask_for_body(http);
    if (progress != HTTP1_WHOLE)
        return 0;

    /* A handshake has no body to rearrange, so it can be parsed again in its turn. */
    http->upgrade_waits = message.request.wants_websocket && http->queue_len > 0;
    if (http->upgrade_waits) {
        stream_pause(stream);
        return 0;
    }
    hand_over(http, &message);
    return message.len;
}

/* The connection */

static bool is_mid_request(const struct http1 *http)
{
    return http->parser.parsed > 0 && !http->reads_no_more;
}

/* Once per turn, decides what the connection waits for next. */
static bool on_flush(struct stream *stream)
{
    struct http1 *http = connection_of(stream)->protocol;
    const struct http1_exchange *first = first_exchange(http);
    /* A client that has ended its side gets the replies it is owed. But it looks just like one
     * that has left, so a stream, which may never end, does not go on for it. */
    if (first == NULL ? stream->has_ended
                      : first->is_streaming && (stream->has_ended || first->base.is_head))
        finish(http);
    if (!is_full(http))
        stream_resume(stream);
    connection_set_deadline(http->connection,
                            is_mid_request(http) ? http->request_start_ms : TIME_NEVER,
                            first != NULL);
    return false;
}

static void on_ended(struct stream *stream)
{
    struct http1 *http = connection_of(stream)->protocol;
    if (is_mid_request(http) && http->parser.target.len > 0)
        refuse(http, false, 400, "the request ended early");
    http->reads_no_more = true;
    stream_schedule(stream);
}

static void on_timed_out(struct stream *stream)
{
    struct http1 *http = connection_of(stream)->protocol;
    if (is_mid_request(http))
        refuse(http, false, 408, DETAIL_SLOW_REQUEST);
    else if (http->queue_len == 0)
        finish(http);
}

static size_t held(const void *protocol)
{
    return ((const struct http1 *)protocol)->parked_bytes;
}

static bool refuse_unfinished(void *protocol)
{
    struct http1 *http = protocol;
    if (!is_mid_request(http) || http->queue_len > 0)
        return false;
    refuse(http, false, 503, DETAIL_NO_MEMORY);
    return true;
}

static void on_closed(struct stream *stream, int status)
{
    (void)status;
    free_http(connection_of(stream)->protocol);
    connection_free(connection_of(stream));
}

void http1_start(struct connection *connection)
{
    static const struct stream_handlers handlers = {
        .received = on_received,
        .closed = on_closed,
        .flush = on_flush,
        .served = connection_weigh,
        .ended = on_ended,
        .timed_out = on_timed_out,
        .throttles = true,
    };
    static const struct protocol_hooks hooks = {held, refuse_unfinished, NULL};
    struct http1 *http = NEW(struct http1);
    http->connection = connection;
    list_init(&http->queue);
    http1_parser_init(&http->parser);
    connection->protocol = http;
    connection->hooks = &hooks;
    connection->stream.handlers = &handlers;
}

void http1_turn_away(struct connection *connection, int status, const char *detail)
{
    http1_start(connection);
    refuse(connection->protocol, false, status, detail);
}
