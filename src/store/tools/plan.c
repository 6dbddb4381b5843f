#include "store/tools/plan.h"

struct plan {
    const struct move_order *order;
    struct shard_map *map;
    uint32_t shard_count;
    uint32_t sizes[SHARDS_MAX];
};

/* Of the shards that are not being drained; OWNER_NONE if all are. */
static uint32_t emptiest(const struct plan *plan)
{
    uint32_t best = OWNER_NONE;
    for (uint32_t shard = 0; shard < plan->shard_count; shard++)
        if (!plan->order->drains[shard] &&
            (best == OWNER_NONE || plan->sizes[shard] < plan->sizes[best]))
            best = shard;
    return best;
}

static uint32_t fullest(const struct plan *plan)
{
    uint32_t best = 0;
    for (uint32_t shard = 1; shard < plan->shard_count; shard++)
        if (plan->sizes[shard] > plan->sizes[best])
            best = shard;
    return best;
}

static void give(struct plan *plan, uint32_t bucket, uint32_t shard)
{
    plan->sizes[plan->map->owners[bucket]]--;
    plan->sizes[shard]++;
    plan->map->owners[bucket] = (uint16_t)shard;
}

static enum err check_order(const struct plan *plan, struct diag *diag)
{
    const struct move_order *order = plan->order;
    for (uint32_t shard = 0; shard < SHARDS_MAX; shard++) {
        if (shard >= plan->shard_count && (order->drains[shard] || order->target == shard))
            return FAIL(diag, ERR_INVALID, "there is no shard %u: expected 0 to %u", shard,
                        plan->shard_count - 1);
        if (order->drains[shard] && order->target == shard)
            return FAIL(diag, ERR_INVALID, "shard %u cannot be both drained and filled", shard);
    }
    if (emptiest(plan) == OWNER_NONE)
        return FAIL(diag, ERR_INVALID, "--drain: expected a shard to be left for the buckets");
    return OK;
}

enum err plan_move(const struct move_order *order, uint32_t shard_count, struct shard_map *map,
                   struct diag *diag)
{
    struct plan plan = {.order = order, .map = map, .shard_count = shard_count};
    TRY(check_order(&plan, diag));
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        plan.sizes[map->owners[bucket]]++;

    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        if (order->buckets[bucket] || order->drains[map->owners[bucket]])
            give(&plan, bucket, order->target != OWNER_NONE ? order->target : emptiest(&plan));
    if (order->target != OWNER_NONE || memchr(order->drains, true, sizeof order->drains) != NULL)
        return OK;

    while (plan.sizes[fullest(&plan)] > plan.sizes[emptiest(&plan)] + 1)
        give(&plan, shard_map_first(map, fullest(&plan)), emptiest(&plan));
    return OK;
}
