/* Whether a node should be sent callers.
 *
 * Every node sees the same shards, the same Redis and the same ring. If a fault in one of those
 * made a node unready, a balancer would drop them all. So a node is ready while any shard is whole,
 * and whatever else is wrong only degrades it. */
#include "node/parts.h"
#include "store/figures.h"

static struct trouble shard_trouble(const struct node *node, uint32_t shard)
{
    const char *detail = store_figures(node->store, shard).trouble;
    if (detail != NULL)
        return (struct trouble){"a shard of the store is failing", detail, false};
    detail = feed_trouble(node->feed, shard);
    if (detail != NULL)
        return (struct trouble){"a follower of the feed has stopped", detail, false};
    return (struct trouble){.is_serving = true};
}

static struct trouble shards_trouble(const struct node *node)
{
    struct trouble first = {0};
    bool is_any_whole = false;
    for (uint32_t shard = 0; shard < store_shard_count(node->store); shard++) {
        struct trouble trouble = shard_trouble(node, shard);
        is_any_whole |= trouble.is_serving;
        if (first.cause == NULL)
            first = trouble;
    }
    first.is_serving = is_any_whole;
    return first;
}

struct trouble node_trouble(const struct node *node)
{
    if (node->phase == NODE_DRAINING)
        return (struct trouble){"the server is stopping", "the server is stopping", false};
    struct trouble trouble = shards_trouble(node);
    if (trouble.cause != NULL)
        return trouble;
    const char *detail = node->redis != NULL ? redis_tier_trouble(node->redis) : NULL;
    if (detail != NULL)
        return (struct trouble){"Redis is failing", detail, true};
    detail = node->cluster != NULL ? cluster_trouble(node->cluster) : NULL;
    return (struct trouble){detail, detail, true};
}

void node_test_store(struct node *node)
{
    store_test(node->store);
}
