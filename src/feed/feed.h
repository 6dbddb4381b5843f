/* Everything that follows the store, on every shard: this process's own followers, the event
 * stream, and the triggers. */
#pragma once

#include "base/metrics.h"
#include "feed/follower.h"
#include "feed/triggers.h"

/* Borrows `store` and `triggers`, and takes over store_watch(). `ready` comes once, for all shards.
 */
struct feed *feed_start(uv_loop_t *loop, struct store *store, struct triggers *triggers,
                        const struct follower_listener *listener);

/* Until this, the triggers only take their places, so that none delays the start. */
void feed_run_triggers(struct feed *feed);

struct events *feed_events(struct feed *feed);

/* The added_id up to which this process has followed the shard. */
uint64_t feed_head(const struct feed *feed, uint32_t shard);

/* Why something has stopped following the shard, or NULL. */
const char *feed_trouble(const struct feed *feed, uint32_t shard);

void feed_put_metrics(const struct feed *feed, struct metrics *out);

/* Starts replaying what the trigger at that place has set aside. */
void feed_replay(struct feed *feed, size_t trigger);

/* Saves its places, drains the store and ends the streams. Free it once the loop has run on. */
void feed_stop(struct feed *feed);
void feed_free(struct feed *feed);
