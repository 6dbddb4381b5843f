/* The usual way to dispatch, kept as the baseline that the simulator measures Hailer against. */
#pragma once

#include "base/arena.h"
#include "match/assign.h"

/* As assign(), but riders choose in turn, from the earliest `since_ms`, and each takes the cheapest
 * driver left. */
void nearest_first(struct arena *arena, const struct assign_rider *riders, const int64_t *since_ms,
                   size_t rider_count, size_t driver_count, uint32_t *chosen);
