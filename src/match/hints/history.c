#include "match/hints/history.h"

#include <xxhash.h>

#include "base/mem.h"

enum { FIRST_CAPACITY = 16 };

static struct slice key_bytes(const struct zone_key *key)
{
    return (struct slice){(const char *)key, sizeof *key};
}

static struct slice zone_key(const struct map_link *link)
{
    return key_bytes(&CONTAINER_OF(link, const struct zone, link)->key);
}

static void free_zone(struct map_link *link)
{
    struct zone *zone = CONTAINER_OF(link, struct zone, link);
    free(zone->ring);
    free(zone);
}

void history_init(struct history *history, uint64_t seed)
{
    *history = (struct history){0};
    map_init(&history->zones, zone_key, seed);
    list_init(&history->queue);
}

void history_fini(struct history *history)
{
    map_fini(&history->zones, free_zone);
}

struct zone_key history_key(const struct history *history, struct point at, struct slice category)
{
    uint64_t hash = XXH3_64bits_withSeed(category.data, category.len, history->zones.seed);
    return (struct zone_key){area_of(at), (uint32_t)hash};
}

struct zone *history_find(const struct history *history, struct zone_key key)
{
    struct map_link *link = map_find(&history->zones, key_bytes(&key));
    return link != NULL ? CONTAINER_OF(link, struct zone, link) : NULL;
}

struct zone *history_zone(struct history *history, int64_t now_ms, struct zone_key key)
{
    struct zone *zone = history_find(history, key);
    if (zone == NULL && history->zones.count < HISTORY_ZONES_MAX) {
        zone = NEW(struct zone);
        zone->key = key;
        map_insert(&history->zones, &zone->link);
        list_init(&zone->queue_link);
        history_requeue(history, now_ms, zone);
    }
    return zone;
}

void history_requeue(struct history *history, int64_t now_ms, struct zone *zone)
{
    list_remove(&zone->queue_link);
    list_push(&history->queue, &zone->queue_link);
    zone->queued_ms = now_ms;
}

void history_drop(struct history *history, struct zone *zone)
{
    history->capacity -= zone->capacity;
    list_remove(&zone->queue_link);
    map_remove(&history->zones, &zone->link);
    free_zone(&zone->link);
}

static void drop_oldest(struct zone *zone)
{
    zone->first++;
    zone->count--;
}

void zone_trim(struct zone *zone, int64_t now_ms)
{
    while (zone->count > 0 && pickup_age_s(zone_pickup(zone, 0), now_ms) >= HISTORY_SPAN_S)
        drop_oldest(zone);
}

static void grow(struct history *history, struct zone *zone)
{
    uint32_t capacity = MAX(2 * zone->capacity, FIRST_CAPACITY);
    struct pickup *ring = mem_alloc(capacity * sizeof *ring);
    for (uint32_t i = 0; i < zone->count; i++)
        ring[i] = *zone_pickup(zone, i);
    free(zone->ring);
    history->capacity += capacity - zone->capacity;
    zone->ring = ring;
    zone->capacity = capacity;
    zone->first = 0;
}

void history_add(struct history *history, int64_t now_ms, struct point at, struct slice category)
{
    struct zone *zone = history_zone(history, now_ms, history_key(history, at, category));
    if (zone == NULL)
        return;
    zone_trim(zone, now_ms);
    if (zone->count == zone->capacity) {
        if (zone->capacity == 0 ||
            (zone->capacity < HISTORY_ZONE_PICKUPS_MAX && history->capacity < HISTORY_PICKUPS_MAX))
            grow(history, zone);
        else
            drop_oldest(zone);
    }
    zone->ring[(zone->first + zone->count++) & (zone->capacity - 1)] =
        (struct pickup){at, (uint32_t)(now_ms / 1000)};
}
