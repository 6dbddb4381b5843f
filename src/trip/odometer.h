/* Adds up the distance along GPS fixes, leaving out the noise of standing still.
 *
 * A parked phone wanders by ten metres a fix, which over a long light is a kilometre. So fixes
 * near one another are merged into a stop, at their mean, and only the way from stop to stop
 * counts. A moving car makes a stop of every fix or few, and loses almost nothing. */
#pragma once

#include "geo/point.h"

struct odometer_stop {
    struct point mean;
    uint32_t fixes;
    double reached_m; /* The distance up to the stop before this one. */
};

/* Zeroed, it has seen nothing. */
struct odometer {
    struct odometer_stop earlier, previous, current; /* Enough to take one back. */
    struct point first, last;
    uint32_t stops;
};

void odometer_add(struct odometer *odometer, struct point fix);

double odometer_total_m(const struct odometer *odometer);
