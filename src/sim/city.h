/* Drivers who move: they cruise, drive to a pickup, carry the rider, and drift back home.
 *
 * The model knows no server and no clock. Its runner supplies the time, gives the orders and
 * collects the news. Drivers go in straight lines, and are numbered from 0. */
#pragma once

#include "sim/demand.h"

/* A driver who is going somewhere makes news at least this often. A runner that reports each
 * such fix stays within the 2 km that a ping may jump, however much time is sped up. */
enum { CITY_LEG_MAX_M = 1800 };

struct city_options {
    uint32_t drivers;
    double speedup;    /* Shortens every drive and wait, but not cruising. */
    double cruise_mps; /* How fast idle drivers circle where they are; 0 parks them. */
    uint64_t seed;
};

/* Each driver starts, at time 0, from a home where `demand` has riders. `demand` is not kept. */
struct city *city_new(const struct city_options *options, const struct demand *demand);
void city_free(struct city *city);

struct fix {
    struct point at;
    float bearing_deg, speed_mps; /* Negative if unknown. The speed is not sped up. */
};

/* For one driver, `now_ms` never steps back. */
struct fix city_locate(struct city *city, uint32_t number, int64_t now_ms);

/* Drops whatever the driver was doing, drives to `goal` and waits there. `duration_ms` is before
 * the speed-up; 0 goes with the traffic. Returns the time of arrival. */
int64_t city_drive(struct city *city, uint32_t number, struct point goal, uint32_t duration_ms,
                   int64_t now_ms);

/* Makes the driver idle. One who is left idle far from home, at an airport say, returns there. */
void city_release(struct city *city, uint32_t number, int64_t now_ms);

struct city_news {
    uint32_t driver;
    int64_t at_ms;
    struct fix fix;
    bool arrived; /* At the goal of city_drive(). */
};

/* Takes the earliest news up to `now_ms`. No driver goes past a fix whose news is not taken. */
bool city_take_news(struct city *city, int64_t now_ms, struct city_news *out);
