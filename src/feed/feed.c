#include "feed/feed.h"

#include "base/system.h"
#include "feed/parts.h"
#include "feed/side_list.h"

enum {
    BEAT_MS = 10,
    /* Another process's commits show only when we look. */
    POLL_BEATS = 2,
    /* What was set aside during an outage needs nobody to remember it afterwards. */
    REPLAY_BEATS = 5 * 60 * 1000 / BEAT_MS,
};

static void on_committed(void *context, uint32_t shard)
{
    struct feed *feed = context;
    follower_wake(&feed->followers[shard]);
}

static void on_beat(uv_timer_t *timer)
{
    struct feed *feed = timer->data;
    bool polls = ++feed->beats % POLL_BEATS == 0;
    for (struct follower *follower = feed->followers;
         polls && follower < feed->followers + feed->shard_count; follower++)
        if (follower->is_behind || store_is_shared(feed->store))
            follower_wake(follower);
    events_beat(feed->events, uv_now(timer->loop));
    for (size_t i = 0; i < feed->station_count && feed->runs_triggers; i++) {
        runner_beat(feed->stations[i].runner);
        if (feed->beats % REPLAY_BEATS == 0 && runner_is_active(feed->stations[i].runner))
            replay_start(feed->stations[i].replay);
    }
}

static void on_recovered(void *context, const struct trip *trip)
{
    const struct feed *feed = context;
    feed->listener.recovered(feed->listener.context, trip);
}

static void on_observed(void *context, struct trip_id trip, const struct trip_status *status)
{
    const struct feed *feed = context;
    feed->listener.observed(feed->listener.context, trip, status);
}

static void on_shard_ready(void *context, enum err err, const char *detail)
{
    struct feed *feed = context;
    if (feed->shards_unready == 0)
        return;
    feed->shards_unready = err == OK ? feed->shards_unready - 1 : 0;
    if (feed->shards_unready == 0)
        feed->listener.ready(feed->listener.context, err, detail);
}

static void start_stations(struct feed *feed, const struct triggers *triggers)
{
    uint64_t holder = system_random();
    feed->station_count = triggers->all.len * feed->shard_count;
    feed->stations = mem_zalloc(feed->station_count, sizeof *feed->stations);
    for (size_t i = 0; i < feed->station_count; i++) {
        const struct trigger *trigger = triggers->all.items[i / feed->shard_count];
        uint32_t shard = (uint32_t)(i % feed->shard_count);
        feed->stations[i].runner =
            runner_new(&(struct runner_options){trigger, feed->store, shard, &feed->heads[shard],
                                                holder, triggers->options.patience_ms});
        feed->stations[i].replay = replay_new(feed->store, trigger, shard);
    }
}

struct feed *feed_start(uv_loop_t *loop, struct store *store, struct triggers *triggers,
                        const struct follower_listener *listener)
{
    struct feed *feed = NEW(struct feed);
    feed->store = store;
    feed->listener = *listener;
    feed->shard_count = feed->shards_unready = store_shard_count(store);
    feed->heads = mem_zalloc(feed->shard_count, sizeof *feed->heads);
    feed->events = events_new(store, feed->heads);
    feed->triggers = triggers;
    triggers_connect(triggers, loop, store);
    start_stations(feed, triggers);

    feed->followers = mem_zalloc(feed->shard_count, sizeof *feed->followers);
    for (uint32_t i = 0; i < feed->shard_count; i++) {
        feed->followers[i] =
            (struct follower){store, i, feed->events, &feed->heads[i],
                              .listener = {on_recovered, on_observed, on_shard_ready, feed}};
        follower_start(&feed->followers[i]);
    }
    store_watch(store, on_committed, feed);
    uv_timer_init(loop, &feed->beat);
    feed->beat.data = feed;
    uv_timer_start(&feed->beat, on_beat, BEAT_MS, BEAT_MS);
    return feed;
}

void feed_run_triggers(struct feed *feed)
{
    feed->runs_triggers = true;
}

struct events *feed_events(struct feed *feed)
{
    return feed->events;
}

uint64_t feed_head(const struct feed *feed, uint32_t shard)
{
    return feed->heads[shard].added_id;
}

const char *feed_trouble(const struct feed *feed, uint32_t shard)
{
    if (feed->followers[shard].trouble.text[0] != '\0')
        return feed->followers[shard].trouble.text;
    for (size_t i = shard; i < feed->station_count; i += feed->shard_count)
        if (runner_trouble(feed->stations[i].runner) != NULL)
            return runner_trouble(feed->stations[i].runner);
    return NULL;
}

void feed_replay(struct feed *feed, size_t trigger)
{
    for (size_t shard = 0; shard < feed->shard_count; shard++)
        replay_start(feed->stations[trigger * feed->shard_count + shard].replay);
}

void feed_stop(struct feed *feed)
{
    uv_close((uv_handle_t *)&feed->beat, NULL);
    for (size_t i = 0; i < feed->shard_count; i++)
        follower_stop(&feed->followers[i]);
    for (size_t i = 0; i < feed->station_count; i++) {
        runner_stop(feed->stations[i].runner);
        replay_stop(feed->stations[i].replay);
    }
    store_drain(feed->store);
    triggers_disconnect(feed->triggers);
    for (size_t i = 0; i < feed->station_count; i++)
        runner_leave(feed->stations[i].runner);
    store_drain(feed->store);
    events_free(feed->events);
}

void feed_free(struct feed *feed)
{
    for (size_t i = 0; i < feed->shard_count; i++)
        follower_fini(&feed->followers[i]);
    for (size_t i = 0; i < feed->station_count; i++) {
        runner_free(feed->stations[i].runner);
        replay_free(feed->stations[i].replay);
    }
    free(feed->stations);
    free(feed->followers);
    free(feed->heads);
    free(feed);
}
