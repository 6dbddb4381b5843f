#include "net/exchange.h"

#include "base/limit_hits.h"
#include "base/mem.h"
#include "net/http1_writer.h"
#include "net/status.h"

void exchange_hand_over(struct exchange *exchange, const struct server_options *application,
                        const struct request *request)
{
    exchange->is_held = true;
    application->handle(application->context, exchange, request);
}

static void free_exchange(struct exchange *exchange)
{
    list_remove(&exchange->link);
    buf_fini(&exchange->output);
    buf_fini(&exchange->added);
    free(exchange);
}

void exchange_abandon(struct exchange *exchange)
{
    if (!exchange->is_held) {
        free_exchange(exchange);
        return;
    }
    exchange->transport = NULL;
    list_remove(&exchange->link);
    buf_fini(&exchange->output);
    if (exchange->gone != NULL)
        exchange->gone(exchange->gone_context);
}

void exchange_abandon_all(struct list *exchanges)
{
    /* One exchange's `gone` may end another, which must not reach the connection any more. */
    LIST_EACH (link, exchanges) {
        CONTAINER_OF(link, struct exchange, link)->transport = NULL;
    }
    while (!list_is_empty(exchanges))
        exchange_abandon(CONTAINER_OF(list_shift(exchanges), struct exchange, link));
}

bool exchange_is_gone(const struct exchange *exchange)
{
    return exchange->transport == NULL || exchange->is_cut;
}

void exchange_watch(struct exchange *exchange, void (*gone)(void *context), void *context)
{
    exchange->gone = gone;
    exchange->gone_context = context;
}

static bool has_control(struct slice text)
{
    bool found = false;
    for (size_t i = 0; i < text.len; i++)
        found |= (unsigned char)text.data[i] < ' ' || text.data[i] == 0x7F;
    return found;
}

void exchange_add_header(struct exchange *exchange, struct slice name, struct slice value)
{
    if (value.len == 0 || has_control(value))
        return;
    ASSERT(exchange->added_count < SERVER_ADDED_HEADERS_MAX);
    exchange->added_count++;
    http1_put_header(&exchange->added, name, value);
}

struct header exchange_take_added(struct slice *added)
{
    struct slice line = slice_cut(added, '\n');
    struct slice name = slice_cut(&line, ':');
    return (struct header){name, slice_trim(line)};
}

/* The application lets go. Returns whether anyone is left to answer. */
static bool release(struct exchange *exchange)
{
    exchange->is_held = false;
    if (exchange->transport != NULL)
        return !exchange->is_cut;
    free_exchange(exchange);
    return false;
}

void exchange_reply(struct exchange *exchange, const struct reply *reply)
{
    visit_end(exchange, reply->status, NULL);
    if (release(exchange))
        exchange->transport->reply(exchange, reply);
}

void exchange_reply_grpc(struct exchange *exchange, struct slice message)
{
    ASSERT(exchange->is_grpc);
    visit_end(exchange, 200, NULL);
    if (release(exchange))
        exchange->transport->reply_grpc(exchange, GRPC_OK, message);
}

/* A detail may quote the client, so it can be any bytes and any length. */
static void put_detail(struct buf *out, struct slice detail)
{
    while (detail.len > 0 && out->len < SERVER_DETAIL_MAX)
        buf_put(out, slice_take_character(&detail));
}

static void reply_problem(struct exchange *exchange, int status, struct slice detail)
{
    struct buf body = {0};
    status_put_problem(&body, status, detail);
    struct reply reply = {
        .status = status,
        .content_type = SLICE_INIT("application/problem+json"),
        .body = buf_slice(&body),
    };
    if (status == 429 || status == 503)
        reply.extra = (struct header){SLICE_INIT("Retry-After"), SLICE_INIT("1")};
    exchange->transport->reply(exchange, &reply);
    buf_fini(&body);
}

static void count_limit(int status)
{
    if (status == 408)
        limit_hit(LIMIT_SLOW_REQUEST);
    else if (status == 413)
        limit_hit(LIMIT_BODY);
    else if (status == 431)
        limit_hit(LIMIT_HEADERS);
}

void exchange_refuse(struct exchange *exchange, int status, const char *detail)
{
    count_limit(status);
    visit_end(exchange, status, detail);
    if (!release(exchange))
        return;
    struct buf text = {0};
    put_detail(&text, slice_of(detail));
    if (exchange->is_grpc)
        exchange->transport->reply_grpc(exchange, grpc_status_of_http(status), buf_slice(&text));
    else
        reply_problem(exchange, status, buf_slice(&text));
    buf_fini(&text);
}

void exchange_refuse_grpc(struct exchange *exchange, enum grpc_status status, const char *detail)
{
    ASSERT(exchange->is_grpc);
    visit_end(exchange, 400, detail);
    if (release(exchange))
        exchange->transport->reply_grpc(exchange, status, slice_of(detail));
}

void exchange_begin(struct exchange *exchange, struct slice content_type)
{
    visit_end(exchange, 200, NULL);
    if (!exchange_is_gone(exchange))
        exchange->transport->begin(exchange, content_type);
}

void exchange_write(struct exchange *exchange, struct slice bytes)
{
    if (exchange_is_gone(exchange) || exchange->is_head || bytes.len == 0)
        return;
    exchange->is_cut = exchange_backlog(exchange) > SERVER_STREAM_BACKLOG_MAX;
    if (exchange->is_cut)
        exchange->transport->cut(exchange);
    else
        exchange->transport->write(exchange, bytes);
}

void exchange_end(struct exchange *exchange)
{
    if (release(exchange))
        exchange->transport->end(exchange);
}

size_t exchange_backlog(const struct exchange *exchange)
{
    return exchange->transport != NULL ? exchange->transport->backlog(exchange) : 0;
}
