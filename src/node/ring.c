/* A node's place among others: joining, warming up, answering, and starting to leave. */
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/system.h"
#include "node/batch.h"

static const struct {
    responder *quick;
    slow_responder *slow;
} responders[ASK_COUNT] = {
    [ASK_PINGS].slow = node_answer_pings,
    [ASK_YIELD].quick = node_answer_yield,
    [ASK_SEEK].quick = node_answer_seek,
    [ASK_LIST].quick = node_answer_list,
    [ASK_STORE_ROUTE].slow = node_answer_store_route,
    [ASK_ADOPT].quick = node_answer_adopt,
    [TELL_BOOKED].quick = node_hear_booking,
    [TELL_STATUS].quick = node_hear_status,
    [TELL_MOVED].quick = node_hear_move,
    [TELL_SOCKET].quick = node_hear_socket,
    [ASK_SCORE].slow = node_answer_score,
    [ASK_HEAT].quick = node_answer_heat,
    [TELL_STRETCH].quick = node_hear_stretch,
    [TELL_HINT].quick = node_hear_hint,
};

static void on_asked(void *context, struct question question, struct slice body)
{
    struct node *node = context;
    uint32_t kind = question.frame.kind;
    node->answer.len = 0;
    if (kind < ASK_COUNT && responders[kind].slow != NULL)
        responders[kind].slow(node, question, body);
    else if (kind < ASK_COUNT && responders[kind].quick(node, body, &node->answer))
        question_answer(question, ANSWERED, buf_slice(&node->answer));
    else
        question_answer(question, NOT_UNDERSTOOD, (struct slice){0});
}

static void be_ready(struct node *node, enum err err, const char *detail)
{
    if (node->phase != NODE_STARTING)
        return;
    node->phase = NODE_SERVING;
    node->options.ready(node->options.context, err, detail);
}

static void on_warmed(void *context, bool is_whole)
{
    struct node *node = context;
    supply_doubt(node->supply, system_epoch_ms()); /* After a join, their last owners live on. */
    if (is_whole && node->cluster != NULL)
        cluster_warm(node->cluster);
    be_ready(node, OK, NULL);
}

static void on_joined(void *context, enum err err, const char *detail)
{
    struct node *node = context;
    if (err == OK && node->redis != NULL)
        redis_tier_warm(node->redis);
    else
        be_ready(node, err, detail);
}

static void on_changed(void *context, bool has_loss)
{
    struct node *node = context;
    node_tell(node, &(struct input){.kind = INPUT_OWNERS_CHANGED});
    if (!has_loss)
        return;
    watches_end_eclipses(&node->driver_watches);
    if (node->redis != NULL && node->phase != NODE_DRAINING)
        redis_tier_warm(node->redis);
}

bool node_owns_area(void *context, struct area area)
{
    const struct node *node = context;
    return node->cluster == NULL || cluster_owner(node->cluster, area) == NULL;
}

static enum err open_redis(uv_loop_t *loop, struct node *node, uint64_t store, struct diag *diag)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "hailer:%016" PRIx64, store);
    struct redis_options options = node->options.redis;
    if (options.prefix == NULL)
        options.prefix = prefix;
    return redis_tier_open(loop, node->hub, &options, node->supply, node->options.supply.ttl_ms,
                           &(struct redis_listener){node_owns_area, on_warmed, node}, &node->redis,
                           diag);
}

enum err node_open_ring(uv_loop_t *loop, struct node *node, struct diag *diag)
{
    const struct node_options *options = &node->options;
    uint64_t store = store_shard(node->store, 0)->membership.store_id;
    node->hub = stream_hub_new(loop);
    node_init_strangers(node);
    if (options->redis.url != NULL)
        TRY(open_redis(loop, node, store, diag));
    if (options->ring.listen == NULL)
        return OK;

    struct cluster_options cluster = {
        options->ring, store, options->supply.ttl_ms, on_joined, on_changed, on_asked, node};
    TRY(cluster_open(loop, node->hub, &cluster, &node->cluster, diag));
    LOG_INFO("ring: this node is %s", cluster_address(node->cluster));
    return OK;
}

void node_join_ring(struct node *node)
{
    struct diag diag;
    if (node->cluster == NULL)
        on_joined(node, OK, NULL);
    else if (node->phase == NODE_STARTING && cluster_join(node->cluster, &diag) != OK)
        be_ready(node, ERR_UNAVAILABLE, diag.text);
}

static void on_flushed(void *node)
{
    node_hand_over(node);
}

void node_drain(struct node *node)
{
    bool was_serving = node->phase == NODE_SERVING;
    node->phase = NODE_DRAINING;
    if (node->redis != NULL && was_serving)
        redis_tier_flush(node->redis, on_flushed);
    else
        node_hand_over(node);
}

void node_close_ring(struct node *node)
{
    redis_tier_close(node->redis);
    node->redis = NULL;
    if (node->cluster != NULL)
        cluster_close(node->cluster);
    node->cluster = NULL;
    node_end_hand_over(node);
    map_fini(&node->strangers, NULL);
    stream_hub_release(node->hub);
}
