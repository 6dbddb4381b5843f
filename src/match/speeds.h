/* How fast traffic moves, place by place, learned from the fixes of drivers on trips.
 *
 * It holds 4 MB whatever the fleet: past some 30,000 drivers on trips it follows a sample. */
#pragma once

#include "base/slice.h"
#include "match/eta.h"

/* `usual` holds wherever nothing has been learned. */
struct speeds *speeds_new(const struct eta_model *usual, uint64_t seed);
void speeds_free(struct speeds *speeds);

/* Some tens of seconds of one driver's way. */
struct stretch {
    struct point end;
    int64_t end_ms;
    uint32_t length_m, duration_ms;
};

/* Takes the next fix of a driver who is on the way to a pickup or a drop-off. Returns whether that
 * ends a stretch worth learning. */
bool speeds_follow(struct speeds *speeds, struct slice driver, struct point at, int64_t at_ms,
                   struct stretch *out);

void speeds_learn(struct speeds *speeds, const struct stretch *stretch);

/* The model for legs that end at `pickup`. */
struct eta_model speeds_model(const struct speeds *speeds, struct point pickup, int64_t now_ms);

/* eta_estimate(), with each leg's own model. */
void speeds_estimate(const struct speeds *speeds, int64_t now_ms, const struct eta_leg *legs,
                     uint32_t *eta_ms, size_t count);
