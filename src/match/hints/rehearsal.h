/* Finds where a city's idle cars had better wait, by rehearsing its next riders.
 *
 * A rehearsal draws riders at random from the recent pickups, and gives each the nearest free car.
 * After several, each car has a list of pickups that it was sent to. A metre driven toward them now
 * shortens those drives by the mean cosine of the angle to them, counting 0 for each rehearsal that
 * left the car unused. That is the move's yield: 1 if the car must go that way anyhow, and 0 if it
 * is well placed or not needed. A car is advised to drive for as long as the yield is enough.
 *
 * A rider takes one car, so a busy spot draws only as many cars as it is expected to need. */
#pragma once

#include "base/rng.h"
#include "match/hints/tree.h"

enum {
    /* The riders of this long come within REHEARSAL_RUSH_S. So only cars that are about to be free
     * are counted on, and each district keeps a stock against the luck of the draw. */
    REHEARSAL_DEMAND_S = 900,
    REHEARSAL_RUSH_S = 150,
};

/* A car's tag. Any lower one is the caller's number for a car that may be advised. */
#define CAR_COUNTED_ON UINT32_MAX /* Busy or on its way, and so given no advice now. */
#define CAR_DEAF (UINT32_MAX - 1) /* It will not come, so it counts only for riders close by. */

/* Zero it, fill in the first part, and work until it is done. */
struct rehearsal {
    struct tree tree;
    VEC(struct spot) pickups;
    double riders_per_s;
    float reach_m; /* No car is sent further. */
    float close_m;
    struct rng rng;

    uint32_t riders; /* In each run. */
    uint32_t run, rider;
    uint32_t *sent_to; /* By car, then by run: the pickup's index plus one, or 0. */
};

void rehearsal_fini(struct rehearsal *rehearsal);

/* Takes its effort off `*left_ns`, and returns whether it is done. It needs a car and a pickup. */
bool rehearsal_work(struct rehearsal *rehearsal, int64_t *left_ns);

/* How far east and north the tree's `car` should go, if every metre is to yield `yield_min`. */
struct spot rehearsal_advice(const struct rehearsal *rehearsal, uint32_t car, float yield_min);
