#include "trip/odometer.h"

#include <stdlib.h>

/* Four times the error of a phone among buildings. */
#define STOP_RADIUS_M 40.0

/* One fix this near a standstill, with the next back inside it, was a reflection and no drive. */
#define GLITCH_MAX_M 150.0
enum { STANDSTILL_FIXES = 3 };

#define HALF_TURN_E7 INT64_C(1800000000)

static bool is_inside(const struct odometer_stop *stop, struct point fix)
{
    return point_distance_m(stop->mean, fix) <= STOP_RADIUS_M;
}

static void merge(struct odometer_stop *stop, struct point fix)
{
    int64_t east_e7 = (int64_t)fix.lng_e7 - stop->mean.lng_e7;
    if (llabs(east_e7) > HALF_TURN_E7)
        return; /* Across the antimeridian, a mean of longitudes is on the far side of the Earth. */
    stop->fixes++;
    stop->mean.lat_e7 += (fix.lat_e7 - stop->mean.lat_e7) / (int32_t)stop->fixes;
    stop->mean.lng_e7 += (int32_t)(east_e7 / stop->fixes);
}

/* The distance to `end`, by way of every stop before the current one. The ride begins at its first
 * fix and ends at its last, not in the middle of the stops that hold them. */
static double distance_to(const struct odometer *odometer, struct point end)
{
    if (odometer->stops < 2)
        return 0;
    struct point from = odometer->stops == 2 ? odometer->first : odometer->previous.mean;
    return odometer->current.reached_m + point_distance_m(from, end);
}

static bool ends_glitch(const struct odometer *odometer, struct point fix)
{
    const struct odometer_stop *previous = &odometer->previous;
    return odometer->current.fixes == 1 && previous->fixes >= STANDSTILL_FIXES &&
           is_inside(previous, fix) &&
           point_distance_m(previous->mean, odometer->current.mean) <= GLITCH_MAX_M;
}

void odometer_add(struct odometer *odometer, struct point fix)
{
    if (odometer->stops == 0)
        odometer->first = fix;
    odometer->last = fix;

    if (ends_glitch(odometer, fix)) {
        odometer->current = odometer->previous;
        odometer->previous = odometer->earlier;
        odometer->stops--;
    }
    if (odometer->stops > 0 && is_inside(&odometer->current, fix)) {
        merge(&odometer->current, fix);
        return;
    }
    double reached_m = distance_to(odometer, odometer->current.mean);
    odometer->earlier = odometer->previous;
    odometer->previous = odometer->current;
    odometer->current = (struct odometer_stop){.mean = fix, .fixes = 1, .reached_m = reached_m};
    odometer->stops++;
}

double odometer_total_m(const struct odometer *odometer)
{
    return distance_to(odometer, odometer->last);
}
