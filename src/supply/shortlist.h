/* Keeps the best few of the drivers that a search meets: nearest first, ties by id. */
#pragma once

#include "base/mem.h"
#include "base/rng.h"
#include "supply/driver.h"

struct candidate {
    double distance_m;
    const struct driver *driver;
};

/* Zeroed, it is ready for shortlist_start(). Its memory is kept between searches. */
struct shortlist {
    VEC(struct candidate) kept;
    size_t wanted;
    struct candidate bar; /* Nobody worse can make the list. It has no driver at first. */

    VEC(struct candidate) sorted;
    VEC(uint32_t) buckets;
    struct rng rng; /* For pivots. */
};

void shortlist_fini(struct shortlist *list);

/* Empties the list. `wanted` is at least 1. */
void shortlist_start(struct shortlist *list, size_t wanted, double radius_m);

/* Takes those who pass the bar, and may tighten it. */
void shortlist_offer(struct shortlist *list, const struct candidate *candidates, size_t count);

/* The best, in order. They are valid until the list starts again. */
const struct candidate *shortlist_finish(struct shortlist *list, size_t *count);
