/* Which shard has each bucket, by the memberships that the links last read. */
#pragma once

#include "store/shards.h"

enum { OWNER_NONE = SHARDS_MAX, OWNER_SEVERAL };

struct shard_map {
    uint16_t owners[BUCKETS];
    uint32_t unowned, contested; /* How many are OWNER_NONE, and OWNER_SEVERAL. */
};

struct shard_map shard_map_of(const struct shards *shards);

/* The lowest bucket of this owner, or BUCKETS. */
uint32_t shard_map_first(const struct shard_map *map, uint32_t owner);
