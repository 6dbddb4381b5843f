/* One trial: a fleet serves a list of rides in virtual time, through the supply, match and dispatch
 * code of the server. The same plan always gives the same result. */
#pragma once

#include "match/host.h"
#include "sim/demand.h"

enum policy { POLICY_HAILER, POLICY_NEAREST };

struct trial_plan {
    enum policy policy;
    uint32_t drivers;
    double accept_share; /* Of offers. The rest go unanswered. */
    double follow_share; /* Of drivers, who follow every hint. The rest follow none. */
    int64_t offer_timeout_ms, search_timeout_ms;
    int64_t max_eta_ms;
    struct balance_options balance; /* The trial sets its speed and its seed. */
    uint64_t seed;
    /* Optional. Hears at each tick how many of the rides have been booked. */
    void (*watch)(const void *context, size_t booked);
    const void *context;
};

#define WAIT_UNSERVED UINT32_MAX

struct trial_result {
    uint32_t *wait_ms; /* By ride, from request to pickup. The caller frees it. */
    size_t requests, served, hints;
    double wait_mean_s, wait_p50_s, wait_p95_s; /* Over those served. */
    double pickup_m, reposition_m;              /* Together, all driving without a rider. */
};

/* `rides` are in order of time. `demand` gives the drivers' starting places, and their speed. */
struct trial_result trial_run(const struct trial_plan *plan, const struct demand *demand,
                              const struct ride *rides, size_t count);

double trial_empty_km_per_trip(const struct trial_result *result);
