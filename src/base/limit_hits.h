/* Counts the refusals at each limit, for the whole process and from any thread. */
#pragma once

#include "base/metrics.h"

enum limit {
    LIMIT_CONNECTIONS,
    LIMIT_BUFFERS,
    LIMIT_HEADERS,
    LIMIT_BODY,
    LIMIT_SLOW_REQUEST,
    LIMIT_SLOW_READER,
    LIMIT_MESSAGE,
    LIMIT_RATE,
    LIMIT_SUPPLY,
    LIMIT_OPEN_TRIPS,
    LIMIT_SHARD_QUEUE,
    LIMIT_COUNT,
};

void limit_hit(enum limit limit);

void limit_hits_put_metrics(struct metrics *out);
