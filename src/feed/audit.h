/* Checks a store of any number of shards against the promises, also beside live servers.
 *
 * A row's cells are in order in the feed of the shard that has it, so each trip is judged as that
 * feed goes by. Claims tie rows together across shards: those go into a docket on disk, and are
 * judged at the end. Memory holds one shard's open trips and the docket's cache. */
#pragma once

#include "store/shards.h"
#include "trip/state.h"

struct audit_options {
    int64_t tolerance_ms; /* How far apart the clocks of writers may be. */
    void (*report)(const char *breach);
};

struct audit_totals {
    uint64_t cells, trips, claims, breaches;
    uint64_t trips_in[TRIP_STATE_COUNT];
};

/* An error means that the audit could not finish. */
enum err audit_store(struct shards *shards, const struct audit_options *options,
                     struct audit_totals *totals, struct diag *diag);
