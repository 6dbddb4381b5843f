#include "supply/fleet.h"

#include <stdio.h>

struct fleet fleet;

int fleet_setup(void **state)
{
    (void)state;
    fleet.supply = supply_new(&(struct supply_options){TTL_MS, SLICE("UBER_X"), 7});
    fleet.now_ms = START_MS;
    fleet.held_moves = 0;
    return 0;
}

int fleet_teardown(void **state)
{
    (void)state;
    supply_free(fleet.supply);
    return 0;
}

static void refused(void *context, size_t index, enum err err, const char *reason)
{
    (void)context;
    fleet.err = err;
    fleet.refused_index = index;
    diag_set(&fleet.refusal, "%s", reason);
}

static void held_moved(void *context, struct slice driver, struct point at, int64_t at_ms)
{
    (void)context, (void)driver, (void)at, (void)at_ms;
    fleet.held_moves++;
}

enum err fleet_send(const struct ping *pings, size_t count)
{
    fleet.err = OK;
    supply_ping(fleet.supply, fleet.now_ms, pings, count,
                &(struct ping_listener){refused, held_moved, NULL, NULL});
    return fleet.err;
}

struct point point_at(double lat_deg, double lng_deg)
{
    struct point point;
    assert_int_equal(point_from_degrees(lat_deg, lng_deg, &point, NULL), OK);
    return point;
}

size_t fleet_search(double lat_deg, double lng_deg, double radius_m, size_t capacity)
{
    struct search search = {.center = point_at(lat_deg, lng_deg), .radius_m = radius_m};
    return supply_search(fleet.supply, fleet.now_ms, &search, fleet.found, capacity);
}

bool fleet_find(const char *id)
{
    return supply_find(fleet.supply, fleet.now_ms, slice_of(id), &fleet.found[0]);
}

bool fleet_offers(const char *id, double lat_deg, double lng_deg)
{
    return fleet_search(lat_deg, lng_deg, 0, 1) == 1 &&
           slice_eq(fleet.found[0].driver, slice_of(id)) && fleet_find(id) &&
           point_distance_m(fleet.found[0].at, point_at(lat_deg, lng_deg)) == 0;
}

void fleet_wait(int64_t ms)
{
    for (; ms > 0; ms -= SUPPLY_SWEEP_MS) {
        fleet.now_ms += MIN(ms, SUPPLY_SWEEP_MS);
        supply_sweep(fleet.supply, fleet.now_ms);
    }
}

const char *nth_id(size_t number)
{
    static char id[32];
    snprintf(id, sizeof id, "d-%zu", number);
    return id;
}
