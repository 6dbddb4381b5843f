/* Points on the sphere, and the distances between them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define EARTH_RADIUS_M 6371007.18

/* Coordinates count units of 1e-7 degree, about a centimetre. */
enum { POINT_DECIMALS = 7 };

struct point {
    int32_t lat_e7, lng_e7;
};

/* Refuses what is out of range or not a number; the message names latitude or longitude. */
enum err point_from_degrees(double lat_deg, double lng_deg, struct point *out, struct diag *diag);

static inline bool point_is_valid(struct point point)
{
    return point.lat_e7 >= -900000000 && point.lat_e7 <= 900000000 && point.lng_e7 >= -1800000000 &&
           point.lng_e7 <= 1800000000;
}

/* How far east of `from` the meridian of `to` lies, the short way round. */
static inline int64_t point_east_e7(struct point from, struct point to)
{
    const int64_t half_turn = 1800000000;
    int64_t east = (int64_t)to.lng_e7 - from.lng_e7;
    if (east > half_turn)
        return east - 2 * half_turn;
    return east < -half_turn ? east + 2 * half_turn : east;
}

/* Along the great circle. */
double point_distance_m(struct point a, struct point b);

/* The heading at `from` that leads to `to`, clockwise from north, in [0, 360). */
double point_bearing_deg(struct point from, struct point to);

/* Where one ends up, going `distance_m` along the great circle that starts on that heading. */
struct point point_travel(struct point from, double bearing_deg, double distance_m);
