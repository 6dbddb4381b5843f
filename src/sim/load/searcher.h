/* Riders who look at the map. Each search goes out when it is due, and is never repeated. */
#pragma once

#include "sim/demand.h"
#include "sim/load/run.h"

/* Borrows both. The first search is due at `start_us`. */
struct searcher *searcher_new(struct run *run, const struct demand *demand, int64_t start_us);
void searcher_free(struct searcher *searcher);

void searcher_tick(struct searcher *searcher, int64_t now_us);
