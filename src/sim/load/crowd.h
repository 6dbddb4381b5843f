/* Books each ride when it is due, whatever became of those before, and sees it to its end. */
#pragma once

#include "sim/demand.h"
#include "sim/load/poster.h"
#include "sim/load/watcher.h"

/* Borrows all three. The demand's time 0 is `start_us`. */
struct crowd *crowd_new(struct run *run, struct poster *poster, struct demand *demand,
                        int64_t start_us);

/* After poster_free(). */
void crowd_free(struct crowd *crowd);

void crowd_tick(struct crowd *crowd, int64_t now_us);

/* Returns the ride that the event is about, if it is one of ours and goes on. */
const struct ride *crowd_hear(struct crowd *crowd, const struct trip_notice *event);

/* Whether every ride has been sent and answered. */
bool crowd_has_booked(const struct crowd *crowd);

/* Whether, besides, none of their trips is open. */
bool crowd_is_done(const struct crowd *crowd);
