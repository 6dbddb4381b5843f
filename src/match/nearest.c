#include "match/nearest.h"

#include <stdlib.h>

#include "base/macros.h"

struct turn {
    int64_t since_ms;
    size_t rider;
};

static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;
    if (a->since_ms != b->since_ms)
        return a->since_ms < b->since_ms ? -1 : 1;
    return ORDER_OF(a->rider, b->rider);
}

static uint32_t cheapest_left(const struct assign_rider *rider, const bool *is_taken)
{
    uint32_t best = ASSIGN_NOBODY;
    for (uint32_t i = 0; i < rider->edge_count; i++)
        if (!is_taken[rider->edges[i].driver] &&
            (best == ASSIGN_NOBODY || rider->edges[i].cost < rider->edges[best].cost))
            best = i;
    return best;
}

void nearest_first(struct arena *arena, const struct assign_rider *riders, const int64_t *since_ms,
                   size_t rider_count, size_t driver_count, uint32_t *chosen)
{
    bool *is_taken = memset(arena_alloc(arena, driver_count), false, driver_count);
    struct turn *turns = arena_alloc(arena, rider_count * sizeof *turns);
    size_t count = 0;
    for (size_t i = 0; i < rider_count; i++) {
        chosen[i] = ASSIGN_NOBODY;
        if (riders[i].edge_count > 0)
            turns[count++] = (struct turn){since_ms[i], i};
    }
    qsort(turns, count, sizeof *turns, compare_turns);

    for (size_t turn = 0; turn < count; turn++) {
        size_t i = turns[turn].rider;
        chosen[i] = cheapest_left(&riders[i], is_taken);
        if (chosen[i] != ASSIGN_NOBODY)
            is_taken[riders[i].edges[chosen[i]].driver] = true;
    }
}
