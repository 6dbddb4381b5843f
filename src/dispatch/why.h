/* Why this driver: what an OFFERED cell records of the round that chose. It names no place. */
#pragma once

#include "base/buf.h"
#include "match/score.h"

enum { WHY_RUNNERS_UP_MAX = 2 };

/* Zeroed, it has no runners-up. */
struct why {
    struct score score;
    uint32_t candidates; /* How many drivers the rider could have had. 0 if there was no round. */
    uint32_t runner_count;
    struct runner_up {
        struct slice driver;
        struct score score;
    } runners[WHY_RUNNERS_UP_MAX];
};

/* Keeps the best of those it is shown. One may beat the winner, and have gone to another rider. */
void why_consider(struct why *why, struct slice driver, struct score score);

void why_put_json(struct buf *out, const struct why *why);
