/* A query is cut into tables, which are asked for side by side. One point off the map fails its
 * whole table, so a failed table is halved until that point's legs stand alone.
 *
 * Riders wait while OSRM does, so a server that has failed is left alone for a while. */
#include "node/osrm.h"

#include "base/log.h"
#include "base/mem.h"
#include "feed/courier.h"
#include "feed/transfers.h"

enum {
    CALLS_MAX = 512, /* Under way. */
    SPLITS_MAX = 64, /* For one query. */
    REPLY_MAX = 1 << 20,
    REST_MS = 2000,
};

struct osrm {
    uv_loop_t *loop;
    struct osrm_options options;
    bool is_open; /* It has a server, and has not been closed. */
    struct transfers transfers;
    size_t calls;
    uint64_t rest_until_ms;
    bool is_failing;
    struct arena arena;
    struct buf url;
};

struct table_call {
    struct transfer transfer;
    struct osrm *osrm;
    struct osrm_query *query;
    struct buf reply;
    struct osrm_table table;
};

static void ask_for(struct osrm *osrm, struct osrm_query *query, struct osrm_legs legs);

enum err osrm_check_url(const char *url, struct diag *diag)
{
    if (url == NULL)
        return OK;
    if (strpbrk(url, "?#") != NULL)
        return FAIL(diag, ERR_INVALID, "--osrm: expected what comes before /table, with no query");
    return courier_check_url(url, "--osrm", diag);
}

struct osrm *osrm_new(uv_loop_t *loop, const struct osrm_options *options)
{
    struct osrm *osrm = NEW(struct osrm);
    osrm->loop = loop;
    osrm->options = *options;
    osrm->is_open = options->url != NULL;
    if (osrm->is_open)
        transfers_init(&osrm->transfers, loop);
    return osrm;
}

void osrm_close(struct osrm *osrm)
{
    if (!osrm->is_open)
        return;
    osrm->is_open = false;
    transfers_close(&osrm->transfers);
}

void osrm_free(struct osrm *osrm)
{
    arena_fini(&osrm->arena);
    buf_fini(&osrm->url);
    free(osrm);
}

static void note_failure(struct osrm *osrm, const char *why)
{
    if (!osrm->is_failing)
        LOG_ERROR("OSRM: %s; using the built-in ETAs until it answers", why);
    osrm->is_failing = true;
    osrm->rest_until_ms = uv_now(osrm->loop) + REST_MS;
}

static void note_success(struct osrm *osrm)
{
    if (osrm->is_failing && uv_now(osrm->loop) >= osrm->rest_until_ms) {
        LOG_INFO("OSRM answers again");
        osrm->is_failing = false;
    }
}

static void split(const struct table_call *call)
{
    struct osrm_legs legs = call->table.legs, first_half = legs;
    if (legs.count == 1 || call->query->splits++ >= SPLITS_MAX)
        return;
    first_half.count /= 2;
    ask_for(call->osrm, call->query, first_half);
    ask_for(call->osrm, call->query, osrm_legs_after(legs, first_half.count));
}

static void take_reply(struct table_call *call, long status)
{
    struct osrm *osrm = call->osrm;
    struct diag why;
    switch (osrm_table_read(&call->table, buf_slice(&call->reply), &osrm->arena)) {
    case OSRM_ANSWERED:
        note_success(osrm);
        break;
    case OSRM_ASK_FOR_LESS:
        split(call);
        break;
    case OSRM_UNREADABLE:
        diag_set(&why, "it answered %ld, with no table", status);
        note_failure(osrm, why.text);
        break;
    }
    arena_clear(&osrm->arena);
}

static void count_answer(struct osrm_query *query)
{
    if (--query->calls == 0)
        query->done(query);
}

static void on_transferred(struct transfer *transfer, CURLcode code)
{
    struct table_call *call = CONTAINER_OF(transfer, struct table_call, transfer);
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(transfer->easy);
    call->osrm->calls--;
    if (code == CURLE_OK)
        take_reply(call, status);
    else if (code != TRANSFER_STOPPED)
        note_failure(call->osrm, curl_easy_strerror(code));
    count_answer(call->query);
    buf_fini(&call->reply);
    free(call);
}

static size_t collect(char *data, size_t size, size_t count, void *context)
{
    struct buf *reply = context;
    if (reply->len + size * count > REPLY_MAX)
        return 0;
    buf_put(reply, (struct slice){data, size * count});
    return size * count;
}

static const char *url_of(struct osrm *osrm, const struct osrm_table *table)
{
    osrm->url.len = 0;
    buf_put(&osrm->url, slice_of(osrm->options.url));
    osrm->url.len -= osrm->url.data[osrm->url.len - 1] == '/';
    osrm_table_put_target(table, &osrm->url);
    buf_put_char(&osrm->url, '\0');
    return osrm->url.data;
}

static void start_call(struct table_call *call, uint64_t timeout_ms)
{
    CURL *easy = call->transfer.easy = curl_easy_init();
    ASSERT(easy != NULL);
    curl_easy_setopt(easy, CURLOPT_URL, url_of(call->osrm, &call->table));
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "hailer/" HAILER_VERSION);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* Else a time-out waits for a slow DNS. */
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &call->reply);
    call->transfer.done = on_transferred;
    transfers_start(&call->osrm->transfers, &call->transfer);
}

static void ask_for(struct osrm *osrm, struct osrm_query *query, struct osrm_legs legs)
{
    uint64_t now_ms = uv_now(osrm->loop);
    if (!osrm->is_open || now_ms < osrm->rest_until_ms || now_ms >= query->deadline_ms)
        return;
    while (legs.count > 0 && osrm->calls < CALLS_MAX) {
        struct table_call *call = NEW(struct table_call);
        call->osrm = osrm;
        call->query = query;
        osrm_table_init(&call->table, legs);
        legs = osrm_legs_after(legs, call->table.legs.count);
        start_call(call, query->deadline_ms - now_ms);
        osrm->calls++;
        query->calls++;
    }
}

void osrm_ask(struct osrm *osrm, struct osrm_query *query)
{
    query->deadline_ms = uv_now(osrm->loop) + (uint64_t)osrm->options.timeout_ms;
    query->splits = 0;
    query->calls = 1; /* Ours, in case no call is made. */
    ask_for(osrm, query, query->legs);
    count_answer(query);
}
