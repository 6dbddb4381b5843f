/* An intrusive hash map keyed by bytes.
 *
 * It grows by linear hashing: each insertion splits at most one bucket, so no single call pays
 * for rehashing a million entries. */
#pragma once

#include "base/slice.h"

struct map_link {
    struct map_link *next;
    uint64_t hash;
};

struct map {
    struct slice (*key_of)(const struct map_link *link);
    uint64_t seed;
    struct map_link **buckets;
    size_t base;  /* A power of two. There are base + split buckets. */
    size_t split; /* Buckets below this one already use one more bit of the hash. */
    size_t count;
};

/* `seed` should be unknown to whoever picks the keys. */
void map_init(struct map *map, struct slice (*key_of)(const struct map_link *), uint64_t seed);

/* Hands each remaining entry to `release`, unless that is NULL. */
void map_fini(struct map *map, void (*release)(struct map_link *));

/* `visit` may free its entry, but may not otherwise change the map. */
void map_each(const struct map *map, void (*visit)(struct map_link *, void *), void *context);

/* The same for `buckets` buckets from `cursor`, which starts at 0. Returns the next cursor, or 0 at
 * the end. An entry that stays in the map throughout is visited at least once. */
size_t map_walk(const struct map *map, size_t cursor, size_t buckets,
                void (*visit)(struct map_link *, void *), void *context);

struct map_link *map_find(const struct map *map, struct slice key);

/* The entry's key must not be in the map. The entry stays the caller's. */
void map_insert(struct map *map, struct map_link *link);

void map_remove(struct map *map, struct map_link *link);
