#include "net/visits.h"

#include <ctype.h>

#include "base/digits.h"
#include "base/log.h"
#include "base/rng.h"
#include "base/system.h"
#include "net/exchange.h"
#include "net/stopwatch.h"

enum {
    STATUS_LIMIT = 600,
    MADE_ID_LEN = 16,
    /* An outage fails requests by the thousand, and each for the same reason. */
    FAILURE_LOG_US = 1000000,
};

struct route_tally {
    struct buf name;
    bool is_terse;
    int64_t by_status[STATUS_LIMIT];
    struct histogram durations;
};

struct visits {
    struct stopwatch stopwatch;
    struct rng rng;
    bool logs_all;
    int64_t quiet_until_us;
    VEC(struct route_tally *) tallies; /* "other", and then each route. */
};

static struct buf *add_tally(struct visits *visits, bool is_terse)
{
    struct route_tally *tally = *VEC_PUSH(&visits->tallies) = NEW(struct route_tally);
    tally->is_terse = is_terse && !visits->logs_all;
    return &tally->name;
}

struct visits *visits_new(uv_loop_t *loop)
{
    struct visits *visits = NEW(struct visits);
    stopwatch_init(&visits->stopwatch, loop);
    visits->rng.state = system_random();
    visits->logs_all = log_wants_requests();
    buf_put(add_tally(visits, false), SLICE("other"));
    return visits;
}

void visits_close(struct visits *visits)
{
    stopwatch_close(&visits->stopwatch);
}

void visits_free(struct visits *visits)
{
    for (size_t i = 0; i < visits->tallies.len; i++) {
        buf_fini(&visits->tallies.items[i]->name);
        free(visits->tallies.items[i]);
    }
    free(visits->tallies.items);
    stopwatch_fini(&visits->stopwatch);
    free(visits);
}

void visits_add_route(struct visits *visits, struct slice method, struct slice pattern,
                      bool is_terse)
{
    buf_printf(add_tally(visits, is_terse), "%.*s %.*s", SLICE_ARG(method), SLICE_ARG(pattern));
}

/* It takes UUIDs and what proxies make, and is too short for a token. */
static bool is_request_id(struct slice id)
{
    if (id.len == 0 || id.len > REQUEST_ID_MAX)
        return false;
    for (const char *c = id.data; c < id.data + id.len; c++)
        if (!isalnum((unsigned char)*c) && *c != '-' && *c != '_' && *c != '.' && *c != ':')
            return false;
    return true;
}

static void choose_id(struct rng *rng, struct slice given, struct request_id *id)
{
    if (is_request_id(given)) {
        id->len = (uint8_t)given.len;
        memcpy(id->text, given.data, given.len);
        return;
    }
    uint64_t bits = rng_next(rng);
    id->len = MADE_ID_LEN;
    for (size_t i = 0; i < MADE_ID_LEN; i++, bits >>= 4)
        id->text[i] = digits_hex(bits);
}

static struct slice id_of(const struct visit *visit)
{
    return (struct slice){visit->id.text, visit->id.len};
}

struct request_id visits_begin(struct visits *visits, struct exchange *exchange,
                               const struct request *request, size_t route)
{
    struct visit *visit = &exchange->visit;
    visit->visits = visits;
    visit->tally = visits->tallies.items[route];
    visit->started_us = stopwatch_start(&visits->stopwatch);
    choose_id(&visits->rng, request_header(request, SLICE("x-request-id")), &visit->id);
    return visit->id;
}

static struct slice text_between(const char *start, const char *end)
{
    return (struct slice){start, (size_t)(end - start)};
}

static enum log_level level_for(int status)
{
    if (status < 500)
        return LEVEL_INFO;
    return status == 503 ? LEVEL_WARN : LEVEL_ERROR;
}

/* Only a 5xx has its detail logged. That of a 4xx quotes the client, and may hold anything. */
static void log_visit(const struct visit *visit, int status, const char *detail)
{
    char code[DIGITS_ROOM];
    char took[DIGITS_ROOM];
    int64_t took_us = system_steady_us() - visit->started_us;
    const struct log_field fields[] = {
        {"route", buf_slice(&visit->tally->name), false},
        {"status", text_between(code, digits_put(code, (uint64_t)status)), true},
        {"ms", text_between(took, digits_put_decimal(took, took_us, 3)), true},
        {"detail", slice_of(status >= 500 && detail != NULL ? detail : ""), false},
    };
    struct slice before = log_about(id_of(visit));
    log_record(level_for(status), SLICE("request"), fields, ARRAY_LEN(fields));
    log_about(before);
}

static bool may_log_failure(struct visits *visits)
{
    int64_t now_us = stopwatch_start(&visits->stopwatch);
    if (now_us < visits->quiet_until_us)
        return false;
    visits->quiet_until_us = now_us + FAILURE_LOG_US;
    return true;
}

void visit_end(struct exchange *exchange, int status, const char *detail)
{
    struct visit *visit = &exchange->visit;
    struct visits *visits = visit->visits;
    if (visits == NULL)
        return;
    ASSERT(status < STATUS_LIMIT);
    if (status >= 400 || !visit->tally->is_terse)
        exchange_add_header(exchange, SLICE("X-Request-Id"), id_of(visit));
    visit->tally->by_status[status]++;
    stopwatch_stop(&visits->stopwatch,
                   (struct lap){&visit->tally->durations, visit->started_us, 1});
    if (visits->logs_all || (status >= 500 && may_log_failure(visits)))
        log_visit(visit, status, detail);
    visit->visits = NULL;
}

static void put_counts(const struct route_tally *tally, struct metrics *out)
{
    for (int status = 0; status < STATUS_LIMIT; status++) {
        if (tally->by_status[status] == 0)
            continue;
        metrics_label(out, "route", buf_slice(&tally->name));
        metrics_label_number(out, "code", status);
        metrics_put(out, tally->by_status[status]);
    }
}

void visits_put_metrics(const struct visits *visits, struct metrics *out)
{
    metrics_open(out,
                 (struct metric_family){METRIC_COUNTER, "hailer_requests_total",
                                        "Replies, with gRPC's codes as HTTP would give them."});
    for (size_t i = 0; i < visits->tallies.len; i++)
        put_counts(visits->tallies.items[i], out);

    metrics_open(out, (struct metric_family){METRIC_LATENCY, "hailer_request_duration_seconds",
                                             "From a whole request to the start of its reply."});
    for (size_t i = 0; i < visits->tallies.len; i++) {
        const struct route_tally *tally = visits->tallies.items[i];
        if (tally->durations.count == 0)
            continue;
        metrics_label(out, "route", buf_slice(&tally->name));
        metrics_put_histogram(out, &tally->durations);
    }
}
