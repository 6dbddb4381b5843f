/* The last hour's pickups, by zone: one area, for one category of vehicle. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "geo/area.h"

enum {
    HISTORY_SPAN_S = 3600,
    /* A zone that is full, or cannot grow, keeps its newest. Past the last limit, pickups in new
     * zones are not kept. */
    HISTORY_ZONE_PICKUPS_MAX = 1 << 14,
    HISTORY_PICKUPS_MAX = 1 << 23,
    HISTORY_ZONES_MAX = 1 << 16,
};

struct pickup {
    struct point at;
    uint32_t at_s; /* Since the epoch. */
};

struct zone_key {
    struct area area;
    uint32_t category; /* A hash. */
};

struct zone {
    struct map_link link;
    struct zone_key key;
    struct pickup *ring;
    uint32_t first, count, capacity;

    struct list queue_link;
    int64_t queued_ms;
    struct town *town; /* The planner's, while it has the zone in hand. */
};

struct history {
    struct map zones;
    struct list queue; /* Every zone, the longest queued first. */
    size_t capacity;
};

void history_init(struct history *history, uint64_t seed);
void history_fini(struct history *history);

void history_add(struct history *history, int64_t now_ms, struct point at, struct slice category);

struct zone_key history_key(const struct history *history, struct point at, struct slice category);
struct zone *history_find(const struct history *history, struct zone_key key);

/* Finds the zone, or adds an empty one. NULL at the limit. */
struct zone *history_zone(struct history *history, int64_t now_ms, struct zone_key key);

void history_requeue(struct history *history, int64_t now_ms, struct zone *zone);
void history_drop(struct history *history, struct zone *zone);

/* Drops the pickups that have grown too old. */
void zone_trim(struct zone *zone, int64_t now_ms);

/* From 0, the oldest. */
static inline const struct pickup *zone_pickup(const struct zone *zone, uint32_t nth)
{
    return &zone->ring[(zone->first + nth) & (zone->capacity - 1)];
}

static inline int64_t pickup_age_s(const struct pickup *pickup, int64_t now_ms)
{
    return now_ms / 1000 - pickup->at_s;
}
