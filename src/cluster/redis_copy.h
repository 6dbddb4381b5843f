/* The copy of one area in Redis: its geo set and its records.
 *
 * Each pass over supply shows it all its drivers, and it writes those that changed. Nothing is
 * retried or queued for a lost server. Instead it counts the members of both keys every second:
 * with too few it writes everyone again, and with too many it reads the key and removes whom supply
 * does not have. That one rule mends a flush, an outage, a failover and what a last owner left. */
#pragma once

#include "cluster/redis_scan.h"
#include "supply/tracker.h"

/* What the copies share. */
struct redis_copies {
    const struct redis_scope *scope;
    struct redis_copy **by_area; /* AREA_COUNT of them, mostly NULL. */
    VEC(struct redis_copy *) all;
    size_t gathered;              /* Bytes that wait for a batch to fill. */
    struct redis_arguments index; /* Areas to be entered in it. */
    int64_t now_ms;               /* By system_steady_ms(), as of the glances being shown. */
    int64_t lease_ms;             /* The next pass will have come within this time. */
    bool is_frozen;               /* The last pass has begun. */
};

void redis_copies_init(struct redis_copies *copies, const struct redis_scope *scope);

/* Only once the client has been freed. */
void redis_copies_fini(struct redis_copies *copies);

/* Returns the work that it took, as REDIS_TURN_WORK counts it. */
size_t redis_copies_show(struct redis_copies *copies, const struct glance *glances, size_t count);

/* Ends the pass for all[index]. If that has long been empty, the last one takes its place. */
void redis_copies_settle(struct redis_copies *copies, size_t index);

/* Enters in the index the areas that settling has named. */
void redis_copies_enter(struct redis_copies *copies);
