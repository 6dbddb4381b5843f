#include "net/stopwatch.h"

#include "base/macros.h"
#include "base/system.h"

static void on_turn_end(uv_prepare_t *turn_end)
{
    struct stopwatch *stopwatch = CONTAINER_OF(turn_end, struct stopwatch, turn_end);
    stopwatch->turn_us = 0;
    if (stopwatch->laps.len == 0)
        return;
    int64_t now_us = system_steady_us();
    for (size_t i = 0; i < stopwatch->laps.len; i++) {
        const struct lap *lap = &stopwatch->laps.items[i];
        histogram_add_many(lap->histogram, now_us - lap->started_us, lap->count);
    }
    stopwatch->laps.len = 0;
}

void stopwatch_init(struct stopwatch *stopwatch, uv_loop_t *loop)
{
    *stopwatch = (struct stopwatch){0};
    uv_prepare_init(loop, &stopwatch->turn_end);
    uv_prepare_start(&stopwatch->turn_end, on_turn_end);
}

void stopwatch_close(struct stopwatch *stopwatch)
{
    uv_close((uv_handle_t *)&stopwatch->turn_end, NULL);
}

void stopwatch_fini(struct stopwatch *stopwatch)
{
    free(stopwatch->laps.items);
}

int64_t stopwatch_start(struct stopwatch *stopwatch)
{
    if (stopwatch->turn_us == 0)
        stopwatch->turn_us = system_steady_us();
    return stopwatch->turn_us;
}

void stopwatch_stop(struct stopwatch *stopwatch, struct lap lap)
{
    if (stopwatch->laps.len > 0) {
        struct lap *last = &stopwatch->laps.items[stopwatch->laps.len - 1];
        if (last->histogram == lap.histogram && last->started_us == lap.started_us) {
            last->count += lap.count;
            return;
        }
    }
    *VEC_PUSH(&stopwatch->laps) = lap;
}
