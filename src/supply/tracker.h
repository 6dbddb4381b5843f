/* Finds what has changed in supply by walking it, so that a copy can be kept at no cost to a ping.
 * It remembers eight bytes of each driver. */
#pragma once

#include "base/mem.h"
#include "geo/area.h"
#include "supply/supply.h"

enum standing {
    STANDING_ABSENT, /* Expired, offline, or at home in another supply. */
    STANDING_BUSY,   /* By its own word, or held. */
    STANDING_AVAILABLE,
};

struct presence {
    uint32_t area : 30; /* Its index, or 0 if absent. */
    enum standing standing : 2;
};

struct glance {
    struct presence was, is; /* At the last walk, and now. */
    uint32_t handle;
    int32_t age_ms;
    bool has_changed; /* In anything that a record tells. */
};

/* Zeroed, it has seen nobody. */
struct tracker {
    VEC(struct shadow *) slabs;
    uint32_t cursor; /* 0 between walks. */
};

void tracker_fini(struct tracker *tracker);

/* Walks on over at most `capacity` records, and gives the drivers who are present or were at the
 * last walk. The walk has ended when `cursor` is 0 again. Whoever supply has forgotten since the
 * last walk, which takes several ttls, goes unreported. */
size_t tracker_walk(struct tracker *tracker, const struct supply *supply, int64_t now_ms,
                    struct glance *out, size_t capacity);

/* For a glance that was taken since supply last changed. */
struct sighting tracker_sighting(const struct supply *supply, const struct glance *glance);
