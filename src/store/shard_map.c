#include "store/shard_map.h"

struct shard_map shard_map_of(const struct shards *shards)
{
    struct shard_map map = {0};
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
        uint16_t owner = OWNER_NONE;
        for (size_t shard = 0; shard < shards->count; shard++)
            if (membership_has(&shards->links[shard].membership, bucket))
                owner = owner == OWNER_NONE ? (uint16_t)shard : OWNER_SEVERAL;
        map.owners[bucket] = owner;
        map.unowned += owner == OWNER_NONE;
        map.contested += owner == OWNER_SEVERAL;
    }
    return map;
}

uint32_t shard_map_first(const struct shard_map *map, uint32_t owner)
{
    uint32_t bucket = 0;
    while (bucket < BUCKETS && map->owners[bucket] != owner)
        bucket++;
    return bucket;
}
