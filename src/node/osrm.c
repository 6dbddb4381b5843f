/* A query is cut into tables, which are asked for side by side. One point off the map fails its
 * whole table, so a failed table is halved until that point's legs stand alone.
 *
 * Riders wait while OSRM does, so a server that has failed is left alone for a while. */
#include "node/osrm.h"

#include "base/log.h"
#include "base/mem.h"
#include "feed/remote.h"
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
    struct remote remote;
    struct transfers transfers;
    size_t calls;
    uint64_t rest_until_ms;
    bool is_failing;
    struct arena arena;
    struct buf target;
};

struct table_call {
    struct transfer transfer;
    struct osrm *osrm;
    struct osrm_query *query;
    struct remote_call http;
    struct osrm_table table;
};

static void ask_for(struct osrm *osrm, struct osrm_query *query, struct osrm_legs legs);

enum err osrm_check_url(const char *url, struct diag *diag)
{
    if (url == NULL)
        return OK;
    if (strpbrk(url, "?#") != NULL)
        return FAIL(diag, ERR_INVALID, "--osrm: expected what comes before /table, with no query");
    return remote_check_url(url, "--osrm", diag);
}

struct osrm *osrm_new(uv_loop_t *loop, const struct osrm_options *options)
{
    struct osrm *osrm = NEW(struct osrm);
    osrm->loop = loop;
    osrm->options = *options;
    osrm->is_open = options->url != NULL;
    struct remote_options remote = {"OSRM", options->url, .reply_max = REPLY_MAX};
    (void)remote_init(&osrm->remote, &remote, NULL); /* Only credentials can fail. */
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
    buf_fini(&osrm->target);
    remote_fini(&osrm->remote);
    free(osrm);
}

static void note_failure(struct osrm *osrm, const char *why)
{
    if (!osrm->is_failing)
        LOG_ERROR("%s; using the built-in ETAs until it answers", why);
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

static void take_reply(struct table_call *call)
{
    struct osrm *osrm = call->osrm;
    struct diag why;
    switch (osrm_table_read(&call->table, buf_slice(&call->http.reply), &osrm->arena)) {
    case OSRM_ANSWERED:
        note_success(osrm);
        break;
    case OSRM_ASK_FOR_LESS:
        split(call);
        break;
    case OSRM_UNREADABLE:
        diag_set(&why, "OSRM: it answered %ld, with no table", call->http.status);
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
    struct diag why;
    enum err err = remote_end(&call->osrm->remote, &call->http, transfer->easy, code, &why);
    curl_easy_cleanup(transfer->easy);
    call->osrm->calls--;
    if (err == OK)
        take_reply(call);
    else if (code != TRANSFER_STOPPED)
        note_failure(call->osrm, why.text);
    count_answer(call->query);
    buf_fini(&call->http.reply);
    free(call);
}

static void start_call(struct table_call *call, uint64_t timeout_ms)
{
    struct osrm *osrm = call->osrm;
    osrm->target.len = 0;
    osrm_table_put_target(&call->table, &osrm->target);
    buf_put_char(&osrm->target, '\0');

    call->http = (struct remote_call){"GET", osrm->target.data, .timeout_ms = (long)timeout_ms};
    call->transfer = (struct transfer){curl_easy_init(), .done = on_transferred};
    ASSERT(call->transfer.easy != NULL);
    remote_begin(&osrm->remote, &call->http, call->transfer.easy);
    transfers_start(&osrm->transfers, &call->transfer);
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
