/* The one follower of the feed. It recovers the open trips, then reads every committed cell in
 * order, and serves billing, the event stream and the index of open trips from them. */
#pragma once

#include "feed/events.h"
#include "trip/fare.h"

struct follower_listener {
    /* A trip from the index of open trips, as it stands now. */
    void (*recovered)(void *context, const struct trip *trip);
    /* Every status cell after that, whoever wrote it. */
    void (*observed)(void *context, struct trip_id trip, const struct trip_status *status);
    /* Once: it has caught up with the store for the first time, or `detail` says why it cannot. */
    void (*ready)(void *context, enum err err, const char *detail);
    void *context;
};

/* Borrows `store` and `tariff`, and takes over store_watch(). */
struct follower *follower_start(uv_loop_t *loop, struct store *store, const struct tariff *tariff,
                                const struct follower_listener *listener);

struct events *follower_events(struct follower *follower);

/* Saves its place, drains the store and ends the streams. Free it once the loop has run on. */
void follower_stop(struct follower *follower);
void follower_free(struct follower *follower);
