/* Times work on a loop by reading the clock twice a turn, however much work the turn has.
 *
 * All that starts in a turn starts with the first of it, and all that stops in a turn stops at its
 * end, when the replies have been written. That is nearer to what a caller waits than the time
 * spent on its request alone. */
#pragma once

#include <uv.h>

#include "base/histogram.h"
#include "base/mem.h"

struct lap {
    struct histogram *histogram;
    int64_t started_us, count;
};

struct stopwatch {
    uv_prepare_t turn_end;
    int64_t turn_us; /* 0 until something starts in this turn. */
    VEC(struct lap) laps;
};

void stopwatch_init(struct stopwatch *stopwatch, uv_loop_t *loop);

/* It may still be used, to no effect. Call stopwatch_fini() once the loop has run on. */
void stopwatch_close(struct stopwatch *stopwatch);
void stopwatch_fini(struct stopwatch *stopwatch);

/* Returns a lap's `started_us`, by system_steady_us(). */
int64_t stopwatch_start(struct stopwatch *stopwatch);

/* At the end of the turn, the lap's duration is added `count` times to its histogram. */
void stopwatch_stop(struct stopwatch *stopwatch, struct lap lap);
