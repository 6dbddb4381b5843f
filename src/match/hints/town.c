#include "match/hints/town.h"

#include "geo/trig.h"
#include "match/hints/effort.h"

enum {
    RADIUS_M = 80000,      /* Further out, the flat map would be more than a few percent off. */
    PICKUPS_MAX = 1 << 18, /* A town stops growing here. */
};

#define NORTH_M_PER_E7 (EARTH_RADIUS_M * RADIANS_PER_E7)

static void annex(struct town *town, struct history *history, int64_t now_ms, struct zone *zone)
{
    zone_trim(zone, now_ms);
    zone->town = town;
    history_requeue(history, now_ms, zone);
    town->pickups += zone->count;
    *VEC_PUSH(&town->zones) = zone;
}

/* Zones with no pickups are taken too, for the cars that wait in them. */
static void annex_around(struct town *town, struct history *history, int64_t now_ms,
                         struct zone_key middle, const struct balance_host *host)
{
    uint32_t row = middle.area.index / AREA_SIDE, south = MAX(row, 1) - 1;
    struct area_cover around = {south, MIN(row + 2, AREA_SIDE) - south,
                                (middle.area.index + AREA_SIDE - 1) % AREA_SIDE, 3};
    for (uint32_t i = 0; i < around.rows * around.columns; i++) {
        struct zone_key key = {area_cover_at(&around, i), middle.category};
        if (host->holds != NULL && !host->holds(host->context, key.area))
            continue;
        struct zone *zone = history_zone(history, now_ms, key);
        if (zone != NULL && zone->town == NULL)
            annex(town, history, now_ms, zone);
    }
}

/* A young history counts as REHEARSAL_DEMAND_S long, so that no more riders are expected than have
 * been seen. A zone that has had to drop pickups shortens it for all. */
static int64_t span_of(const struct town *town, int64_t now_ms)
{
    int64_t longest_s = REHEARSAL_DEMAND_S, limit_s = HISTORY_SPAN_S;
    for (size_t i = 0; i < town->zones.len; i++) {
        const struct zone *zone = town->zones.items[i];
        int64_t span_s = zone->count > 0 ? pickup_age_s(zone_pickup(zone, 0), now_ms) + 1 : 0;
        longest_s = MAX(longest_s, span_s);
        if (zone->count == HISTORY_ZONE_PICKUPS_MAX)
            limit_s = MIN(limit_s, MAX(span_s, 1));
    }
    return MIN(longest_s, limit_s);
}

struct town *town_new(struct history *history, int64_t now_ms, struct zone *seed,
                      const struct balance_host *host)
{
    struct town *town = NEW(struct town);
    town->origin = zone_pickup(seed, 0)->at;
    town->east_m_per_e7 = NORTH_M_PER_E7 * MAX(trig_cos_e7(town->origin.lat_e7), 1e-3);
    annex(town, history, now_ms, seed);
    for (size_t i = 0; i < town->zones.len && town->pickups < PICKUPS_MAX; i++) {
        const struct zone *zone = town->zones.items[i];
        if (zone->count > 0 && point_distance_m(town->origin, zone_pickup(zone, 0)->at) < RADIUS_M)
            annex_around(town, history, now_ms, zone->key, host);
    }
    town->span_s = span_of(town, now_ms);
    return town;
}

void town_free(struct town *town)
{
    for (size_t i = 0; i < town->zones.len; i++)
        town->zones.items[i]->town = NULL;
    free((void *)town->zones.items);
    rehearsal_fini(&town->rehearsal);
    free(town->drivers.items);
    arena_fini(&town->ids);
    free(town);
}

static struct spot spot_of(const struct town *town, struct point point)
{
    double east_m = (double)point_east_e7(town->origin, point) * town->east_m_per_e7;
    double north_m = ((double)point.lat_e7 - town->origin.lat_e7) * NORTH_M_PER_E7;
    return (struct spot){{(float)east_m, (float)north_m}};
}

struct point town_point(const struct town *town, struct spot spot)
{
    double lat_e7 = town->origin.lat_e7 + spot.m[1] / NORTH_M_PER_E7;
    double lng_e7 = town->origin.lng_e7 + spot.m[0] / town->east_m_per_e7;
    return (struct point){(int32_t)MIN(MAX(lat_e7, -90e7), 90e7),
                          (int32_t)remainder(lng_e7, 360e7)};
}

void town_add_car(struct town *town, struct point at, float free_s, uint32_t tag)
{
    struct tree *tree = &town->rehearsal.tree;
    if (tree->cars.len < TOWN_CARS_MAX)
        *VEC_PUSH(&tree->cars) = (struct tree_car){spot_of(town, at), free_s, tag};
}

void town_add_driver(struct town *town, struct point at, struct slice driver)
{
    if (town->rehearsal.tree.cars.len == TOWN_CARS_MAX)
        return;
    town_add_car(town, at, 0, (uint32_t)town->drivers.len);
    *VEC_PUSH(&town->drivers) = arena_copy(&town->ids, driver);
}

bool town_copy_pickups(struct town *town, int64_t now_ms, int64_t *left_ns)
{
    struct rehearsal *rehearsal = &town->rehearsal;
    while (town->zones_copied < town->zones.len && *left_ns > 0) {
        const struct zone *zone = town->zones.items[town->zones_copied++];
        for (uint32_t i = 0; i < zone->count; i++)
            if (pickup_age_s(zone_pickup(zone, i), now_ms) <= town->span_s)
                *VEC_PUSH(&rehearsal->pickups) = spot_of(town, zone_pickup(zone, i)->at);
        *left_ns -= (int64_t)zone->count * EFFORT_ITEM_NS;
    }
    rehearsal->riders_per_s = (double)rehearsal->pickups.len / (double)town->span_s;
    return town->zones_copied == town->zones.len;
}
