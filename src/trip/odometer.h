/* The distance driven along a ride's GPS fixes, without what the GPS made up.
 *
 * A parked phone wanders by ten metres a fix, which over a long light is a kilometre, and now and
 * then a fix lands far away. So wild fixes are dropped, each standstill becomes one point, and what
 * wobble is left is straightened. Corners stay. */
#pragma once

#include <stddef.h>

#include "geo/point.h"

struct route_fix {
    struct point at;
    int64_t at_ms;
};

/* Overwrites `fixes`. */
double odometer_distance_m(struct route_fix *fixes, size_t count);
