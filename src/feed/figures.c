/* How far behind each follower is. */
#include "base/system.h"
#include "feed/parts.h"

enum measure { IS_ACTIVE, LAG_CELLS, LAG_MS, SET_ASIDE, MEASURES };

static const struct metric_family families[MEASURES] = {
    [IS_ACTIVE] = {METRIC_GAUGE, "hailer_follower_active",
                   "1 while this process has the trigger's lease and is following."},
    [LAG_CELLS] = {METRIC_GAUGE, "hailer_follower_lag_cells", "Cells that it has yet to finish."},
    [LAG_MS] = {METRIC_SECONDS, "hailer_follower_lag_seconds", "The age of the oldest of those."},
    [SET_ASIDE] = {METRIC_COUNTER, "hailer_follower_set_aside_total",
                   "Cells that it has given up on, until they are replayed."},
};

static int64_t age_ms(int64_t since_ms)
{
    int64_t now_ms = system_epoch_ms();
    return since_ms > 0 ? MAX(now_ms - since_ms, 0) : 0;
}

static void put_station(const struct feed *feed, size_t trigger, uint32_t shard,
                        enum measure measure, struct metrics *out)
{
    const struct runner *runner = feed->stations[trigger * feed->shard_count + shard].runner;
    struct lag lag = runner_lag(runner);
    const int64_t values[MEASURES] = {
        [IS_ACTIVE] = runner_is_active(runner) && runner_trouble(runner) == NULL,
        [LAG_CELLS] = lag.cells,
        [LAG_MS] = age_ms(lag.since_ms),
        [SET_ASIDE] = runner_set_aside(runner),
    };
    metrics_label(out, "follower", feed->triggers->all.items[trigger]->name);
    metrics_label_number(out, "shard", shard);
    metrics_put(out, values[measure]);
}

void feed_put_metrics(const struct feed *feed, struct metrics *out)
{
    metrics_open(out, (struct metric_family){
                          METRIC_SECONDS, "hailer_feed_lag_seconds",
                          "How far dispatch and the event stream trail the shard's commits."});
    for (uint32_t shard = 0; shard < feed->shard_count; shard++) {
        metrics_label_number(out, "shard", shard);
        metrics_put(out, age_ms(follower_behind_since_ms(&feed->followers[shard])));
    }
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        metrics_open(out, families[measure]);
        for (size_t trigger = 0; trigger < feed->triggers->all.len; trigger++)
            for (uint32_t shard = 0; shard < feed->shard_count; shard++)
                put_station(feed, trigger, shard, measure, out);
    }
}
