/* The planner as its host sees it. Drivers stand where they are put. */
#include "match/balance.h"

#include <stdio.h>

#include "base/mem.h"
#include "base/rng.h"
#include "test.h"

enum { DRIVERS_MAX = 5000, INTERVAL_MS = 60000 };

static const struct point lisbon = {387200000, -91400000};

struct fleet {
    struct balance *balance;
    struct rng rng;
    int64_t now_ms;
    size_t count, hints, most_in_a_slice;
    bool holds_nothing;
    struct cab {
        char id[8];
        struct balance_driver driver;
        struct point dropoff;
        struct hint hint;
        unsigned hints;
    } cabs[DRIVERS_MAX];
};

static struct cab *cab_of(struct fleet *fleet, struct slice id)
{
    uint64_t number;
    assert_true(slice_to_u64(id, &number));
    return &fleet->cabs[number];
}

static size_t walk(void *context, uint64_t *cursor, struct balance_driver *out)
{
    const struct fleet *fleet = context;
    size_t count = 0;
    while (count < BALANCE_WALK_MAX && *cursor < fleet->count)
        out[count++] = fleet->cabs[(*cursor)++].driver;
    if (*cursor == fleet->count)
        *cursor = 0;
    return count;
}

static bool dropoff_of(void *fleet, struct slice driver, struct point *out)
{
    *out = cab_of(fleet, driver)->dropoff;
    return true;
}

static bool give(void *context, struct slice driver, const struct hint *hint)
{
    struct fleet *fleet = context;
    struct cab *cab = cab_of(fleet, driver);
    assert_true(cab->driver.is_idle);
    cab->hint = *hint;
    cab->hints++;
    fleet->hints++;
    return true;
}

static bool holds(void *fleet, struct area area)
{
    (void)area;
    return !((const struct fleet *)fleet)->holds_nothing;
}

static struct fleet *fleet_new(double wait_worth)
{
    struct fleet *fleet = NEW(struct fleet);
    fleet->now_ms = 1800000000000;
    fleet->balance =
        balance_new(&(struct balance_options){wait_worth, INTERVAL_MS, 7, 1},
                    &(struct balance_host){walk, dropoff_of, give, holds, .context = fleet});
    return fleet;
}

/* Returns how many hints were given. */
static size_t fleet_free(struct fleet *fleet)
{
    size_t hints = fleet->hints;
    balance_free(fleet->balance);
    free(fleet);
    return hints;
}

static struct point about(struct fleet *fleet, struct point at)
{
    return point_travel(at, rng_between(&fleet->rng, 0, 360), rng_between(&fleet->rng, 0, 200));
}

static void add_drivers(struct fleet *fleet, size_t count, struct point at, bool is_idle)
{
    while (count-- > 0) {
        struct cab *cab = &fleet->cabs[fleet->count];
        snprintf(cab->id, sizeof cab->id, "%u", (unsigned)(fleet->count++ % DRIVERS_MAX));
        cab->driver =
            (struct balance_driver){slice_of(cab->id), SLICE("car"), about(fleet, at), is_idle};
        cab->dropoff = cab->driver.at;
    }
}

static void add_requests(struct fleet *fleet, size_t count, struct point at, const char *category)
{
    while (count-- > 0) {
        struct point pickup = about(fleet, at);
        balance_note_request(fleet->balance, fleet->now_ms, pickup, hex_of(pickup),
                             slice_of(category));
    }
}

static void run(struct fleet *fleet, int64_t ms)
{
    for (int64_t end_ms = fleet->now_ms + ms; fleet->now_ms < end_ms;) {
        size_t before = fleet->hints;
        balance_work(fleet->balance, fleet->now_ms);
        fleet->most_in_a_slice = MAX(fleet->most_in_a_slice, fleet->hints - before);
        assert_true(balance_due_ms(fleet->balance) >= fleet->now_ms + 10);
        fleet->now_ms = balance_due_ms(fleet->balance);
    }
}

static void plan_once(struct fleet *fleet)
{
    run(fleet, INTERVAL_MS + 20000);
}

/* 100 idle drivers, and requests 3 km east of them. */
static struct fleet *town_at(struct point at, size_t requests, double wait_worth)
{
    struct fleet *fleet = fleet_new(wait_worth);
    add_drivers(fleet, 100, point_travel(at, 270, 3000), true);
    add_requests(fleet, requests, at, "car");
    return fleet;
}

TEST(demand_draws_as_many_cars_as_it_needs_anywhere_on_earth)
{
    const struct point places[] = {lisbon, {-168000000, -1799900000}, {782000000, 156000000}};
    for (size_t i = 0; i < ARRAY_LEN(places); i++) {
        struct fleet *fleet = town_at(places[i], 20, 5);
        plan_once(fleet);
        assert_in_range(fleet->hints, 15, 25);
        for (const struct cab *cab = fleet->cabs; cab < fleet->cabs + fleet->count; cab++) {
            struct hint kept;
            assert_int_equal(balance_hint_of(fleet->balance, fleet->now_ms, cab->driver.id, &kept),
                             cab->hints);
            assert_true(cab->hints == 0 || point_distance_m(cab->hint.to, places[i]) < 400);
        }
        fleet_free(fleet);
    }
}

TEST(cars_on_the_way_are_counted_on_and_keep_their_hints)
{
    struct fleet *fleet = town_at(lisbon, 20, 5);
    plan_once(fleet);
    size_t first = fleet->hints;
    for (struct cab *cab = fleet->cabs; cab < fleet->cabs + fleet->count; cab++)
        if (cab->hints > 0)
            cab->driver.at = point_travel(cab->driver.at, 90, 1000);
    run(fleet, (int64_t)2 * INTERVAL_MS);
    assert_in_range(fleet_free(fleet), first, first + 3);
}

TEST(others_are_asked_in_place_of_those_who_stay_put)
{
    struct fleet *fleet = town_at(lisbon, 20, 5);
    plan_once(fleet);
    run(fleet, INTERVAL_MS);
    for (size_t i = 0; i < fleet->count; i++)
        assert_in_range(fleet->cabs[i].hints, 0, 1);
    assert_in_range(fleet_free(fleet), 30, 50);
}

TEST(cars_that_are_about_to_drop_off_there_spare_others_the_drive)
{
    struct fleet *fleet = town_at(lisbon, 20, 5);
    add_drivers(fleet, 30, lisbon, false);
    plan_once(fleet);
    assert_int_equal(fleet_free(fleet), 0);
}

TEST(nobody_moves_without_a_reason)
{
    struct fleet *fleets[] = {
        town_at(lisbon, 2, 5),  town_at(lisbon, 20, 0), town_at(lisbon, 0, 5),
        town_at(lisbon, 20, 5), town_at(lisbon, 0, 5),  town_at(lisbon, 20, 5),
    };
    add_requests(fleets[2], 20, lisbon, "van");
    fleets[3]->holds_nothing = true;
    add_requests(fleets[4], 20, point_travel(lisbon, 90, 12000), "car"); /* Over half an hour. */
    fleets[5]->now_ms += 3600000;
    for (size_t i = 0; i < ARRAY_LEN(fleets); i++) {
        plan_once(fleets[i]);
        assert_int_equal(fleet_free(fleets[i]), 0);
    }
}

TEST(a_large_plan_comes_in_small_slices)
{
    struct fleet *fleet = fleet_new(5);
    add_drivers(fleet, 2000, point_travel(lisbon, 270, 3000), true);
    add_requests(fleet, 2000, lisbon, "car");
    plan_once(fleet);
    assert_in_range(fleet->most_in_a_slice, 1, 200);
    assert_in_range(fleet_free(fleet), 1900, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demand_draws_as_many_cars_as_it_needs_anywhere_on_earth),
        cmocka_unit_test(cars_on_the_way_are_counted_on_and_keep_their_hints),
        cmocka_unit_test(others_are_asked_in_place_of_those_who_stay_put),
        cmocka_unit_test(cars_that_are_about_to_drop_off_there_spare_others_the_drive),
        cmocka_unit_test(nobody_moves_without_a_reason),
        cmocka_unit_test(a_large_plan_comes_in_small_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
