#include "base/map.h"

#include <xxhash.h>

#include "base/mem.h"

enum { FIRST_BASE = 8 };

static uint64_t hash_of(const struct map *map, struct slice key)
{
    return XXH3_64bits_withSeed(key.data, key.len, map->seed);
}

static struct map_link **bucket_of(const struct map *map, uint64_t hash)
{
    size_t index = hash & (map->base - 1);
    return &map->buckets[index < map->split ? hash & (2 * map->base - 1) : index];
}

static void chain(struct map *map, struct map_link *link)
{
    struct map_link **bucket = bucket_of(map, link->hash);
    link->next = *bucket;
    *bucket = link;
}

static void split_one(struct map *map)
{
    if (map->split == 0)
        map->buckets = mem_resize(map->buckets, 2 * map->base, sizeof(struct map_link *));
    struct map_link *link = map->buckets[map->split];
    map->buckets[map->split] = map->buckets[map->base + map->split] = NULL;
    if (++map->split == map->base) {
        map->base *= 2;
        map->split = 0;
    }
    while (link != NULL) {
        struct map_link *next = link->next;
        chain(map, link);
        link = next;
    }
}

void map_init(struct map *map, struct slice (*key_of)(const struct map_link *), uint64_t seed)
{
    *map = (struct map){.key_of = key_of, .seed = seed, .base = FIRST_BASE};
    map->buckets = mem_zalloc(FIRST_BASE, sizeof(struct map_link *));
}

size_t map_walk(const struct map *map, size_t cursor, size_t buckets,
                void (*visit)(struct map_link *, void *), void *context)
{
    for (; cursor < map->base + map->split; cursor++) {
        if (buckets-- == 0)
            return cursor;
        for (struct map_link *link = map->buckets[cursor], *next; link != NULL; link = next) {
            next = link->next;
            visit(link, context);
        }
    }
    return 0;
}

void map_each(const struct map *map, void (*visit)(struct map_link *, void *), void *context)
{
    map_walk(map, 0, SIZE_MAX, visit, context);
}

static void call_release(struct map_link *link, void *release)
{
    (*(void (**)(struct map_link *))release)(link);
}

void map_fini(struct map *map, void (*release)(struct map_link *))
{
    if (release != NULL)
        map_each(map, call_release, (void *)&release);
    free(map->buckets);
}

struct map_link *map_find(const struct map *map, struct slice key)
{
    uint64_t hash = hash_of(map, key);
    struct map_link *link = *bucket_of(map, hash);
    while (link != NULL && (link->hash != hash || !slice_eq(map->key_of(link), key)))
        link = link->next;
    return link;
}

void map_insert(struct map *map, struct map_link *link)
{
    if (++map->count > map->base + map->split)
        split_one(map);
    link->hash = hash_of(map, map->key_of(link));
    chain(map, link);
}

void map_remove(struct map *map, struct map_link *link)
{
    struct map_link **at = bucket_of(map, link->hash);
    while (*at != link)
        at = &(*at)->next;
    *at = link->next;
    map->count--;
}
