#include "store/figures.h"

enum measure { IS_UP, QUEUED, CELLS_WRITTEN, COMMITS, MEASURES };

static const struct metric_family families[MEASURES] = {
    [IS_UP] = {METRIC_GAUGE, "hailer_shard_up", "1 while it takes writes and answers reads."},
    [QUEUED] = {METRIC_GAUGE, "hailer_shard_queued_operations", "Reads and writes under way."},
    [CELLS_WRITTEN] = {METRIC_COUNTER, "hailer_cells_written_total", "New, durable cells."},
    [COMMITS] = {METRIC_LATENCY, "hailer_commit_duration_seconds",
                 "The time that one transaction of cells takes, with its sync."},
};

void store_put_metrics(const struct store *store, struct metrics *out)
{
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        metrics_open(out, families[measure]);
        for (uint32_t shard = 0; shard < store_shard_count(store); shard++) {
            struct shard_figures figures = store_figures(store, shard);
            const int64_t values[MEASURES] = {[IS_UP] = figures.trouble == NULL,
                                              [QUEUED] = (int64_t)figures.queued,
                                              [CELLS_WRITTEN] = figures.cells_written};
            metrics_label_number(out, "shard", shard);
            if (measure == COMMITS)
                metrics_put_histogram(out, figures.commits);
            else
                metrics_put(out, values[measure]);
        }
    }
}
