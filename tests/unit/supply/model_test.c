/* Supply against a plain array and a linear scan, under random pings, holds, expiry and searches.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/rng.h"
#include "supply/fleet.h"

enum { DRIVERS = 1500, STEPS = 6000 };

static const struct slice categories[] = {SLICE_INIT("UBER_X"), SLICE_INIT("VAN"), SLICE_INIT("")};

struct model_driver {
    char id[DRIVER_ID_MAX + 1];
    struct slice category;
    struct point at;
    int64_t fresh_until_ms;
    enum driver_status status;
    bool held;
};

struct model {
    uint64_t seed;
    struct rng rng;
    struct point center;
    double spread_m;
    struct model_driver drivers[DRIVERS];
};

static struct model_driver *any_driver(struct model *model)
{
    return &model->drivers[rng_below(&model->rng, DRIVERS)];
}

/* One time in four, exactly where another driver is. */
static struct point any_point(struct model *model)
{
    if (rng_below(&model->rng, 4) == 0)
        return any_driver(model)->at;
    return point_travel(model->center, rng_between(&model->rng, 0, 360),
                        rng_between(&model->rng, 0, model->spread_m));
}

static bool is_fresh(const struct model_driver *driver)
{
    return fleet.now_ms < driver->fresh_until_ms && driver->status != DRIVER_OFFLINE;
}

/* Sends each ping twice, so that the second confirms any jump. */
static void ping_some(struct model *model)
{
    struct ping pings[80];
    size_t count = 0;
    for (size_t left = 1 + rng_below(&model->rng, ARRAY_LEN(pings) / 2); left > 0; left--) {
        struct model_driver *driver = any_driver(model);
        driver->at = any_point(model);
        driver->category = categories[rng_below(&model->rng, 2)];
        driver->status = rng_below(&model->rng, 4) == 0 ? rng_below(&model->rng, 4) : 0;
        driver->fresh_until_ms = fleet.now_ms + TTL_MS;
        pings[count] =
            (struct ping){slice_of(driver->id), driver->category, driver->at.lat_e7 / 1e7,
                          driver->at.lng_e7 / 1e7, .status = driver->status};
        pings[count + 1] = pings[count];
        count += 2;
    }
    fleet_send(pings, count);
}

static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    if (a->distance_m != b->distance_m)
        return a->distance_m < b->distance_m ? -1 : 1;
    return slice_compare(a->driver, b->driver);
}

static size_t scan(const struct model *model, const struct search *search, struct sighting *out)
{
    size_t count = 0;
    for (const struct model_driver *it = model->drivers; it < model->drivers + DRIVERS; it++) {
        double distance_m = point_distance_m(search->center, it->at);
        if (is_fresh(it) && it->status == DRIVER_AVAILABLE && !it->held &&
            distance_m <= search->radius_m &&
            (search->category.len == 0 || slice_eq(search->category, it->category)))
            out[count++] = (struct sighting){slice_of(it->id), .distance_m = distance_m};
    }
    qsort(out, count, sizeof *out, compare_sightings);
    return count;
}

/* The radius runs exactly through a driver, or a hair short. */
static void check_search(struct model *model)
{
    static struct sighting expected[DRIVERS];
    struct search search = {any_point(model), .category = categories[rng_below(&model->rng, 3)]};
    search.radius_m =
        fmin(point_distance_m(search.center, any_driver(model)->at), SEARCH_RADIUS_MAX_M);
    if (rng_below(&model->rng, 2) == 0)
        search.radius_m = nextafter(search.radius_m, 0);
    size_t capacity = (size_t)pow(2, rng_between(&model->rng, -1, 12));

    size_t in_reach = scan(model, &search, expected);
    size_t count = supply_search(fleet.supply, fleet.now_ms, &search, fleet.found, capacity);
    bool same = count == MIN(in_reach, capacity);
    for (size_t i = 0; same && i < count; i++)
        same = compare_sightings(&fleet.found[i], &expected[i]) == 0;
    if (!same)
        fail_msg("seed %" PRIu64 ": a search differs from the scan", model->seed);
}

static void step(struct model *model)
{
    struct model_driver *driver = any_driver(model);
    if (fleet_find(driver->id) != is_fresh(driver))
        fail_msg("seed %" PRIu64 ": a look-up differs from the model", model->seed);

    uint32_t roll = rng_below(&model->rng, 1000);
    if (roll < 100) {
        ping_some(model);
    } else if (roll < 200) {
        supply_hold(fleet.supply, slice_of(driver->id));
        driver->held = true;
    } else if (roll < 600) {
        supply_release(fleet.supply, slice_of(driver->id), 0);
        driver->held = false;
    } else if (roll < 700) {
        supply_leave(fleet.supply, fleet.now_ms, slice_of(driver->id));
        driver->fresh_until_ms = 0;
    } else if (roll < 800) {
        supply_sweep(fleet.supply, fleet.now_ms);
    } else if (roll < 900) {
        check_search(model);
    } else {
        fleet.now_ms += roll == 999 ? rng_below(&model->rng, 100000) : 100;
    }
}

TEST(searches_equal_a_scan_anywhere_on_earth)
{
    static const struct point centers[] = {
        {410150000, 289800000}, {900000000, 0},
        {-899900000, 100},      {-168000000, 1800000000},
        {647000000, 105361990}, {675000000, -1799990000},
        {893000000, 5000000},   {5, 5},
    };
    static const double spreads_m[] = {300, 5000, 60000};
    static struct model model;

    for (uint64_t seed = 0; seed < ARRAY_LEN(centers) * ARRAY_LEN(spreads_m); seed++) {
        model = (struct model){.seed = seed,
                               .rng = {seed},
                               .center = centers[seed % ARRAY_LEN(centers)],
                               .spread_m = spreads_m[seed / ARRAY_LEN(centers)]};
        for (int i = 0; i < DRIVERS; i++) {
            /* Ids of every length, many with a long prefix in common. */
            snprintf(model.drivers[i].id, sizeof model.drivers[i].id, "%s%0*d",
                     i % 3 == 0 ? "\xC3\xA9" : "", i % (DRIVER_ID_MAX - 1), i);
            model.drivers[i].at = model.center;
        }
        fleet_setup(NULL);
        for (int i = 0; i < STEPS; i++)
            step(&model);
        fleet_teardown(NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_equal_a_scan_anywhere_on_earth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
