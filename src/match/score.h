/* What a pair of rider and driver costs a round, in milliseconds. Less is better. */
#pragma once

#include <stdint.h>

#include "base/macros.h"

enum { SCORE_PRIORITY_MAX_MS = 600000 };

struct score {
    uint32_t eta_ms;
    uint32_t scarcity_ms; /* From heat_scarcity_ms(). */
    uint32_t
        priority_ms; /* The same for all a rider's drivers, so it only says who goes without. */
};

static inline int64_t score_total_ms(struct score score)
{
    return (int64_t)score.eta_ms + score.scarcity_ms - score.priority_ms;
}

/* It grows with the fourth power of the wait. At first it only breaks near ties, because sending
 * each car to the oldest rider wastes the fleet just when cars are short. By the end of the search
 * it outweighs any usual ETA, so that a rider with a car in reach is not passed over for good. */
static inline uint32_t score_priority_ms(int64_t waited_ms, int64_t search_timeout_ms)
{
    double share = MIN((double)MAX(waited_ms, 0) / (double)search_timeout_ms, 1);
    return (uint32_t)(SCORE_PRIORITY_MAX_MS * share * share * share * share);
}
