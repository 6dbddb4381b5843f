/* Loads one shard's open trips at start-up, from the index of trips by state.
 *
 * The index lags the feed, and says by how much with its checkpoint. Loading it, and then following
 * the feed from where it stood beforehand, finds every open trip. */
#pragma once

#include "store/store.h"
#include "trip/trip.h"

struct recovery_listener {
    void (*found)(void *context, const struct trip *trip);
    /* Once, after the last trip. `detail` words a failure. */
    void (*loaded)(void *context, enum err err, struct position checkpoint, const char *detail);
    void *context;
};

void recovery_start(struct store *store, uint32_t shard, const struct recovery_listener *listener);
