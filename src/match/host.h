/* What the balance needs of whoever runs it: a server's node, or the simulator. */
#pragma once

#include "geo/area.h"

struct balance_options {
    /* The seconds of empty driving that one second less of waiting is worth. 0 gives no hints. */
    double wait_worth;
    int64_t interval_ms; /* Between two plans for one city. */
    double speed_mps;    /* Of traffic, in a straight line. */
    uint64_t seed;
};

/* Advice to an idle driver: wait at `to`. */
struct hint {
    struct point to;
    uint32_t distance_m; /* Straight, from where the driver was. */
    uint32_t drive_ms;
    int64_t expires_at_ms;
};

enum { BALANCE_WALK_MAX = 256 };

struct balance_driver {
    struct slice id, category;
    struct point at;
    bool is_idle; /* Available, and not held. */
};

/* These are called only from balance_work(), and may not call the balance. */
struct balance_host {
    /* As supply_walk(), with room for BALANCE_WALK_MAX. The text must last until the next walk, or
     * until balance_work() returns. Two walks may be under way at once. */
    size_t (*walk)(void *context, uint64_t *cursor, struct balance_driver *out);

    /* False unless the driver has a rider on board, and the drop-off is known. */
    bool (*dropoff_of)(void *context, struct slice driver, struct point *out);

    /* Gives a driver a hint. False if the driver is no longer idle; the hint is then forgotten. */
    bool (*give)(void *context, struct slice driver, const struct hint *hint);

    /* Whether the walk covers an area's drivers. Requests elsewhere draw none of ours, since others
     * may be waiting there unseen. NULL means every area. */
    bool (*holds)(void *context, struct area area);

    void *context;

    /* How fast traffic now covers a straight line near `at`. NULL means as the options say. */
    double (*speed_mps_at)(void *context, struct point at);
};
