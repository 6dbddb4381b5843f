/* How each shard is doing, as this process sees it. */
#pragma once

#include "base/metrics.h"
#include "store/store.h"

struct shard_figures {
    const char *trouble; /* Why its last commit or read failed, or NULL. */
    size_t queued;
    int64_t cells_written;
    const struct histogram *commits;
};

struct shard_figures store_figures(const struct store *store, uint32_t shard);

void store_put_metrics(const struct store *store, struct metrics *out);
