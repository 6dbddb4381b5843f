/* Measures the node's queues for its governors, and asks them about each call.
 *
 * The node's own governor hears of the loop, of matching, and of the shard that is least behind.
 * Each shard has one more, so that a slow shard turns away only what would wait for it. */
#include "base/log.h"
#include "base/system.h"
#include "node/backlog.h"
#include "node/parts.h"

enum { LOOK_MS = 20 };

struct shard_load {
    struct governor governor;
    struct backlog commits, feed;
};

struct overload {
    struct governor governor;
    uv_timer_t timer;
    int64_t looked_ms;
    uint64_t shed[URGENCY_COUNT];
    struct shard_load shards[];
};

static void look(struct governor *governor, int64_t elapsed_ms, struct delays delays, int shard)
{
    bool was_shedding = governor->is_shedding;
    governor_look(governor, elapsed_ms, delays);
    if (governor->is_shedding == was_shedding)
        return;
    struct diag name = {"the server"};
    if (shard >= 0)
        diag_set(&name, "shard %d", shard);
    if (was_shedding)
        LOG_INFO("%s is no longer overloaded", name.text);
    else
        LOG_ERROR("%s is overloaded: work has waited %d ms for the loop, %d for a commit, "
                  "%d for the feed and %d for matching",
                  name.text, (int)delays.loop_ms, (int)delays.commit_ms, (int)delays.feed_ms,
                  (int)delays.match_ms);
}

static struct delays measure_shard(struct node *node, uint32_t shard, int64_t now_ms)
{
    struct shard_load *load = &node->overload->shards[shard];
    struct store_progress progress = store_progress(node->store, shard);
    struct delays delays = {
        .commit_ms = backlog_delay_ms(&load->commits, now_ms, progress.begun, progress.ended),
        .feed_ms = backlog_delay_ms(&load->feed, now_ms, progress.last_added_id,
                                    feed_head(node->feed, shard)),
    };
    /* A shard that has failed refuses its work by itself, and shedding would not mend it. */
    return store_trouble(node->store, shard) == NULL ? delays : (struct delays){0};
}

static void on_look(uv_timer_t *timer)
{
    struct node *node = timer->data;
    struct overload *overload = node->overload;
    int64_t now_ms = system_steady_ms();
    int64_t elapsed_ms = now_ms - overload->looked_ms;
    overload->looked_ms = now_ms;

    struct delays least = {.loop_ms = MAX(elapsed_ms - LOOK_MS, 0),
                           .commit_ms = TIME_NEVER,
                           .feed_ms = TIME_NEVER,
                           .match_ms = dispatch_backlog_ms(node->dispatch, system_epoch_ms())};
    for (uint32_t shard = 0; shard < store_shard_count(node->store); shard++) {
        struct delays delays = measure_shard(node, shard, now_ms);
        if (store_shard_count(node->store) > 1)
            look(&overload->shards[shard].governor, elapsed_ms, delays, (int)shard);
        least.commit_ms = MIN(least.commit_ms, delays.commit_ms);
        least.feed_ms = MIN(least.feed_ms, delays.feed_ms);
    }
    look(&overload->governor, elapsed_ms, least, -1);
}

void node_open_overload(uv_loop_t *loop, struct node *node)
{
    uint32_t shards = store_shard_count(node->store);
    struct overload *overload = node->overload =
        mem_zalloc(1, sizeof *overload + shards * sizeof *overload->shards);
    overload->governor.limit_ms = node->options.overload_delay_ms;
    for (uint32_t shard = 0; shard < shards; shard++)
        overload->shards[shard].governor = overload->governor;
    overload->looked_ms = system_steady_ms();
    uv_timer_init(loop, &overload->timer);
    overload->timer.data = node;
    uv_timer_start(&overload->timer, on_look, LOOK_MS, LOOK_MS);
}

void node_close_overload(struct node *node)
{
    uv_close((uv_handle_t *)&node->overload->timer, NULL);
}

static enum err refuse(struct overload *overload, enum urgency urgency, struct diag *diag)
{
    static const struct diag words = {"overloaded: try again in a second"};
    overload->shed[urgency]++;
    if (diag != NULL)
        *diag = words;
    return ERR_UNAVAILABLE;
}

enum err node_admit(struct node *node, enum urgency urgency, struct diag *diag)
{
    struct overload *overload = node->overload;
    if (overload->governor.is_shedding)
        governor_note_turn(&overload->governor, system_steady_ms() - overload->looked_ms - LOOK_MS);
    return governor_admits(&overload->governor, urgency) ? OK : refuse(overload, urgency, diag);
}

enum err node_admit_to_shard(struct node *node, struct slice row, enum urgency urgency,
                             struct diag *diag)
{
    uint32_t shard = store_shard_of(node->store, row);
    if (!governor_admits(&node->overload->shards[shard].governor, urgency))
        return refuse(node->overload, urgency, diag);
    return store_admit(node->store, shard, diag);
}

bool node_is_shard_well(const struct node *node, uint32_t shard)
{
    return store_trouble(node->store, shard) == NULL &&
           !node->overload->shards[shard].governor.is_shedding;
}

unsigned node_ping_seconds(const struct node *node)
{
    return governor_ping_seconds(&node->overload->governor, node->options.supply.ttl_ms);
}

unsigned node_usual_ping_seconds(const struct node *node)
{
    return governor_ping_seconds(&(struct governor){0}, node->options.supply.ttl_ms);
}

static void put_delay(struct metrics *out, struct slice queue, int64_t delay_ms)
{
    metrics_label(out, "queue", queue);
    metrics_put(out, delay_ms);
}

void node_put_overload_metrics(const struct node *node, struct metrics *out)
{
    static const char *const work[] = {
        [URGENCY_SEARCH] = "search", [URGENCY_BOOKING] = "booking", [URGENCY_TRIP] = "trip"};
    const struct overload *overload = node->overload;
    bool is_shedding = overload->governor.is_shedding;
    for (uint32_t shard = 0; shard < store_shard_count(node->store); shard++)
        is_shedding |= overload->shards[shard].governor.is_shedding;
    metrics_gauge(out, "hailer_shedding", "1 while it, or a shard, is overloaded.", is_shedding);
    metrics_gauge(out, "hailer_ping_interval_seconds", "How often drivers are asked to report.",
                  node_ping_seconds(node));

    metrics_open(out, (struct metric_family){METRIC_COUNTER, "hailer_shed_total",
                                             "Calls turned away for overload."});
    for (size_t urgency = 0; urgency < ARRAY_LEN(work); urgency++) {
        metrics_label(out, "work", slice_of(work[urgency]));
        metrics_put(out, (int64_t)overload->shed[urgency]);
    }

    metrics_open(out, (struct metric_family){METRIC_SECONDS, "hailer_queue_delay_seconds",
                                             "How long the oldest work has waited."});
    struct delays delays = overload->governor.delays;
    put_delay(out, SLICE("loop"), delays.loop_ms);
    put_delay(out, SLICE("commit"), delays.commit_ms);
    put_delay(out, SLICE("feed"), delays.feed_ms);
    put_delay(out, SLICE("match"), delays.match_ms);
}
