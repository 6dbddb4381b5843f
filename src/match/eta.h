/* The built-in estimate of how long a driver needs to reach a pickup.
 *
 * Dispatch asks for ETAs by action and takes them as input, a list of legs at a time. That list is
 * the interface: a routing engine can answer it in this model's place. */
#pragma once

#include <stddef.h>

#include "geo/point.h"

struct eta_model {
    double speed_mps; /* The city's average, on the road. */
    double detour;    /* Road distance over straight distance. */
};

struct eta_leg {
    struct point from, to;
    float distance_m;             /* Straight. */
    float bearing_deg, speed_mps; /* At `from`; negative if unknown. */
};

/* Sets eta_ms[i] for legs[i]. */
void eta_estimate(const struct eta_model *model, const struct eta_leg *legs, uint32_t *eta_ms,
                  size_t count);

/* No driver further than this, in a straight line, gets an estimate within `eta_ms`. */
double eta_reach_m(const struct eta_model *model, uint32_t eta_ms);
