/* A leg is its straight distance times the detour, driven at the city's speed. What the driver is
 * doing now matters only at the start: its speed for the first stretch, its heading for a turn. */
#include "match/eta.h"

#include "geo/trig.h"

/* About a city block, over which the driver's speed settles to the city's. */
#define STRETCH_M 150.0
/* The most that a flying start multiplies the city's speed by. It keeps the reach tight. */
#define HEAD_START_MAX 2.0
/* What it costs to be heading straight away from the pickup. */
#define TURN_S 30.0
/* Below a walking pace, a phone's bearing is noise. */
#define MOVING_MPS 1.0

/* From 0, heading straight at the pickup, to 1, heading straight away. On a flat map, which is
 * good enough for a guess at a turn. */
static double awayness(const struct eta_leg *leg)
{
    double north = leg->to.lat_e7 - leg->from.lat_e7;
    double east = (double)point_east_e7(leg->from, leg->to) * trig_cos_e7(leg->from.lat_e7);
    double length = sqrt(north * north + east * east);
    if (length == 0)
        return 0;

    /* The opposite heading lies within 180 degrees of zero, where the series hold. */
    double back_e7 = (leg->bearing_deg - 180.0) * 1e7;
    double back_north = trig_cos_e7(back_e7);
    double back_east = copysign(trig_cos_e7(fabs(back_e7) - 90e7), back_e7);
    return (1 + (back_north * north + back_east * east) / length) / 2;
}

static double estimate_s(const struct eta_model *model, const struct eta_leg *leg)
{
    double city_mps = model->speed_mps;
    double start_mps = leg->speed_mps >= 0 ? (leg->speed_mps + city_mps) / 2 : city_mps;
    double road_m = leg->distance_m * model->detour;
    double stretch_m = MIN(road_m, STRETCH_M);
    double seconds =
        stretch_m / MIN(start_mps, HEAD_START_MAX * city_mps) + (road_m - stretch_m) / city_mps;

    /* The turn fades as the stretch does: a driver who is all but there just stops. */
    if (leg->speed_mps >= MOVING_MPS && leg->bearing_deg >= 0 && leg->bearing_deg <= 360)
        seconds += awayness(leg) * stretch_m * (TURN_S / STRETCH_M);
    return seconds;
}

void eta_estimate(const struct eta_model *model, const struct eta_leg *legs, uint32_t *eta_ms,
                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double rounded_ms = estimate_s(model, &legs[i]) * 1000 + 0.5;
        eta_ms[i] = (uint32_t)MIN(rounded_ms, UINT32_MAX);
    }
}

double eta_reach_m(const struct eta_model *model, uint32_t eta_ms)
{
    if (eta_ms == UINT32_MAX)
        return INFINITY; /* Estimates saturate there. */

    /* The margins cover the rounding of an estimate, and of a distance to a float. */
    double cruise_m = (eta_ms + 1.0) / 1000 * model->speed_mps * (1 + 1e-6);
    double road_m = MIN(cruise_m * HEAD_START_MAX, cruise_m + STRETCH_M * (1 - 1 / HEAD_START_MAX));
    return road_m / model->detour;
}
