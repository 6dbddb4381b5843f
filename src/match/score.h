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

/* Two seconds waited count as one second nearer. So a rider with a car in reach cannot be passed
 * over for good. More would send cars on long drives to the oldest riders, which wastes the fleet
 * just when cars are short. */
static inline uint32_t score_priority_ms(int64_t waited_ms)
{
    return (uint32_t)MIN(MAX(waited_ms, 0) / 2, SCORE_PRIORITY_MAX_MS);
}
