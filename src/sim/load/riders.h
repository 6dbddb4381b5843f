/* Books each ride when it is due, whatever became of those before, and sees it to its end. */
#pragma once

#include "sim/demand.h"
#include "sim/load/poster.h"
#include "sim/load/watcher.h"

/* Borrows all three. The demand's time 0 is `start_us`. */
struct riders *riders_new(struct run *run, struct poster *poster, struct demand *demand,
                          int64_t start_us);

/* After poster_free(). */
void riders_free(struct riders *riders);

void riders_tick(struct riders *riders, int64_t now_us);

/* Returns the ride that the event is about, if it is one of ours and goes on. */
const struct ride *riders_hear(struct riders *riders, const struct trip_event *event);

/* Whether every ride has been sent and answered. */
bool riders_have_booked(const struct riders *riders);

/* Whether, besides, none of their trips is open. */
bool riders_are_done(const struct riders *riders);
