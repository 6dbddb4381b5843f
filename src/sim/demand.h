/* When and where riders appear: as a trip file says, or at random in generated cities. */
#pragma once

#include "base/rng.h"
#include "sim/trip_file.h"

struct demand_plan {
    uint32_t cities;
    uint32_t drivers;   /* In all; cities are sized to hold them. */
    double rides_per_s; /* In all, on the cities' own clock. */
    int64_t duration_ms;
    uint64_t seed;
};

/* Cities of uneven size, the largest of them at Istanbul and the rest anywhere. */
struct demand *demand_generate(const struct demand_plan *plan);

/* Moves the largest of those. */
void demand_move(struct demand *demand, struct point center);

/* Borrows `file`, which has at least one ride. */
struct demand *demand_replay(const struct trip_file *file);

void demand_free(struct demand *demand);

/* Makes a file start again whenever it ends, and brings every ride forward by `head_start_ms`. */
void demand_run_for_ever(struct demand *demand, int64_t head_start_ms);

/* The rides in order of time. False after the last. */
bool demand_next(struct demand *demand, struct ride *out);

/* A place where riders appear, a busy one more often than a quiet one. */
struct point demand_spot(const struct demand *demand, struct rng *rng);

/* How fast traffic covers a straight line. */
double demand_speed_mps(const struct demand *demand);
