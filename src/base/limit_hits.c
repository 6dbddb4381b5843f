#include "base/limit_hits.h"

#include <stdatomic.h>

static const char *const names[LIMIT_COUNT] = {
    [LIMIT_CONNECTIONS] = "connections",
    [LIMIT_BUFFERS] = "buffers",
    [LIMIT_HEADERS] = "headers",
    [LIMIT_BODY] = "body",
    [LIMIT_SLOW_REQUEST] = "slow_request",
    [LIMIT_SLOW_READER] = "slow_reader",
    [LIMIT_MESSAGE] = "message",
    [LIMIT_RATE] = "rate",
    [LIMIT_SUPPLY] = "supply",
    [LIMIT_OPEN_TRIPS] = "open_trips",
    [LIMIT_SHARD_QUEUE] = "shard_queue",
};

static _Atomic int64_t hits[LIMIT_COUNT];

void limit_hit(enum limit limit)
{
    atomic_fetch_add_explicit(&hits[limit], 1, memory_order_relaxed);
}

void limit_hits_put_metrics(struct metrics *out)
{
    metrics_open(out, (struct metric_family){METRIC_COUNTER, "hailer_limit_refusals_total",
                                             "What was refused or closed at a limit."});
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        metrics_label(out, "limit", slice_of(names[i]));
        metrics_put(out, hits[i]);
    }
}
