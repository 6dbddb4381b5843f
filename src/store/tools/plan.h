/* Decides where buckets should lie, moving as few as it can. Touches no store. */
#pragma once

#include "store/shard_map.h"

/* With no buckets and no shard to drain, it asks that all shards be evened out. */
struct move_order {
    bool buckets[BUCKETS];
    bool drains[SHARDS_MAX];
    uint32_t target; /* Of those buckets, or OWNER_NONE for whichever shard has the fewest. */
};

/* Turns `map`, in which every bucket has one of `shard_count` owners, into the one ordered. */
enum err plan_move(const struct move_order *order, uint32_t shard_count, struct shard_map *map,
                   struct diag *diag);
