#include "sim/demand.h"

#include <math.h>

static const struct point istanbul = {410150000, 289800000};
static const double usual_speed_mps = 7;
static const double drivers_per_km2 = 20;
static const int64_t repeat_gap_ms = 60000; /* Even a file of one instant takes time to play. */

struct town {
    struct point center;
    double radius_m;
    double share_so_far; /* Of all riders, this town's and that of those before it. */
};

struct demand {
    const struct trip_file *file; /* NULL if generated. */
    size_t rides_replayed;
    bool repeats;
    int64_t head_start_ms;

    struct demand_plan plan;
    struct town *towns;
    struct rng rng;
    double now_ms;
};

/* Zipf's law with a flattened head: of 300 cities the largest has 6% and the smallest 0.07%. */
static double town_weight(uint32_t rank)
{
    return 1.0 / (rank + 4);
}

struct demand *demand_generate(const struct demand_plan *plan)
{
    struct demand *demand = NEW(struct demand);
    demand->plan = *plan;
    demand->rng.state = plan->seed;
    demand->towns = mem_zalloc(plan->cities, sizeof *demand->towns);

    double total = 0, so_far = 0;
    for (uint32_t rank = 0; rank < plan->cities; rank++)
        total += town_weight(rank);
    for (uint32_t rank = 0; rank < plan->cities; rank++) {
        struct town *town = &demand->towns[rank];
        double share = town_weight(rank) / total;
        so_far += share;
        town->share_so_far = so_far;
        town->radius_m = 1000 * sqrt(share * plan->drivers / drivers_per_km2 / M_PI);
        town->center.lat_e7 = (int32_t)rng_between(&demand->rng, -40e7, 60e7);
        town->center.lng_e7 = (int32_t)rng_between(&demand->rng, -180e7, 180e7);
    }
    demand->towns[0].center = istanbul;
    return demand;
}

void demand_move(struct demand *demand, struct point center)
{
    demand->towns[0].center = center;
}

struct demand *demand_replay(const struct trip_file *file)
{
    ASSERT(file->rides.len > 0);
    struct demand *demand = NEW(struct demand);
    demand->file = file;
    return demand;
}

void demand_free(struct demand *demand)
{
    free(demand->towns);
    free(demand);
}

static const struct town *pick_town(const struct demand *demand, struct rng *rng)
{
    double draw = rng_between(rng, 0, 1);
    size_t low = 0, high = demand->plan.cities - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (demand->towns[middle].share_so_far <= draw)
            low = middle + 1;
        else
            high = middle;
    }
    return &demand->towns[low];
}

struct point demand_spot(const struct demand *demand, struct rng *rng)
{
    if (demand->file != NULL)
        return demand->file->rides.items[rng_below(rng, (uint32_t)demand->file->rides.len)].pickup;

    /* A power of 0.5 would spread them evenly; this one crowds the centre. */
    const struct town *town = pick_town(demand, rng);
    double distance_m = town->radius_m * pow(rng_between(rng, 0, 1), 0.7);
    return point_travel(town->center, rng_between(rng, 0, 360), distance_m);
}

/* Riders come independently of each other, so the gaps between them are exponential. */
static bool generate_ride(struct demand *demand, struct ride *out)
{
    struct rng *rng = &demand->rng;
    if (demand->plan.rides_per_s == 0)
        return false;
    demand->now_ms -= log(1 - rng_between(rng, 0, 1)) * 1000 / demand->plan.rides_per_s;
    if (demand->now_ms >= (double)demand->plan.duration_ms)
        return false;

    /* From 800 m to 6.4 km, short rides being the more common; traffic varies their speed. */
    double distance_m = 800 * exp2(rng_between(rng, 0, 3));
    double speed_mps = usual_speed_mps * rng_between(rng, 0.7, 1.3);
    out->at_ms = (int64_t)demand->now_ms;
    out->pickup = demand_spot(demand, rng);
    out->dropoff = point_travel(out->pickup, rng_between(rng, 0, 360), distance_m);
    out->duration_ms = (uint32_t)(distance_m / speed_mps * 1000);
    return true;
}

static bool replay_ride(struct demand *demand, struct ride *out)
{
    const struct ride *rides = demand->file->rides.items;
    size_t count = demand->file->rides.len;
    int64_t laps = (int64_t)(demand->rides_replayed / count);
    if (laps > 0 && !demand->repeats)
        return false;
    *out = rides[demand->rides_replayed++ % count];
    out->at_ms += laps * (rides[count - 1].at_ms + repeat_gap_ms);
    return true;
}

void demand_run_for_ever(struct demand *demand, int64_t head_start_ms)
{
    demand->repeats = true;
    demand->head_start_ms = head_start_ms;
}

bool demand_next(struct demand *demand, struct ride *out)
{
    if (!(demand->file == NULL ? generate_ride : replay_ride)(demand, out))
        return false;
    out->at_ms = MAX(out->at_ms - demand->head_start_ms, 0);
    return true;
}

double demand_speed_mps(const struct demand *demand)
{
    /* A file of round trips has a median below walking pace, which says nothing of traffic. */
    bool known = demand->file != NULL && demand->file->speed_mps >= 1;
    return known ? demand->file->speed_mps : usual_speed_mps;
}
