/* Drivers for a pickup: for a round, for a ranking, and for a service's own choice. */
#include "node/parts.h"

/* A driver who is a little further may be quicker, so a ranking looks at this many more. */
enum { RANK_SPARES = 7 };

/* A driver whose shard is down cannot be claimed, so then a round looks past such drivers. */
enum { TROUBLE_FACTOR = 4 };

static struct eta_leg leg_of(const struct sighting *driver, struct point pickup)
{
    return (struct eta_leg){driver->at, pickup, (float)driver->distance_m, driver->bearing_deg,
                            driver->speed_mps};
}

static struct inquiry inquiry_for(const struct node *node, const struct wanted *wanted,
                                  uint32_t limit)
{
    struct eta_model model = node_eta_model(node, wanted->pickup);
    double reach_m = eta_reach_m(&model, wanted->max_eta_ms);
    return (struct inquiry){
        .search = {wanted->pickup, MIN(reach_m, SEARCH_RADIUS_MAX_M), wanted->category},
        .limit = limit};
}

static void on_candidates(struct seeker *seeker, struct found found)
{
    struct node *node = CONTAINER_OF(seeker, struct node, round_seeker);
    uint32_t rider = (uint32_t)node->wanted_found++;
    const struct wanted *wanted = &node->wanted[rider];
    bool has_trouble = store_any_trouble(node->store) != NULL;
    node->is_round_partial |= found.is_partial;
    for (size_t i = 0, room = wanted->limit; i < found.count && room > 0; i++) {
        const struct sighting *near = &found.drivers[i];
        if (has_trouble &&
            store_trouble(node->store, store_shard_of(node->store, near->driver)) != NULL)
            continue;
        *VEC_PUSH(&node->candidates) =
            (struct candidate){arena_copy(&node->candidate_names, near->driver), rider, near->note,
                               leg_of(near, wanted->pickup)};
        room--;
    }
    if (node->wanted_found == node->wanted_count)
        node_tell(node, &(struct input){.kind = INPUT_CANDIDATES,
                                        .candidates = {node->candidates.items, node->candidates.len,
                                                       node->is_round_partial}});
}

void node_find_candidates(struct node *node, const struct wanted *wanted, size_t count)
{
    uint32_t factor = store_any_trouble(node->store) != NULL ? TROUBLE_FACTOR : 1;
    node->inquiries.len = node->candidates.len = 0;
    arena_clear(&node->candidate_names);
    for (size_t i = 0; i < count; i++)
        *VEC_PUSH(&node->inquiries) = inquiry_for(node, &wanted[i], factor * wanted[i].limit);

    node->round_seeker.done = on_candidates;
    node->wanted = wanted;
    node->wanted_count = count;
    node->wanted_found = 0;
    node->is_round_partial = false;
    node_seek(node, node->inquiries.items, count, &node->round_seeker);
}

struct assignee node_assignee(struct node *node, const struct sighting *driver, struct point pickup)
{
    if (driver->held || driver->status != DRIVER_AVAILABLE)
        return (struct assignee){0};
    struct eta_leg leg = leg_of(driver, pickup);
    leg.distance_m = (float)point_distance_m(driver->at, pickup);
    return (struct assignee){driver->driver, driver->at, driver->note,
                             *node_estimate(node, &leg, 1)};
}

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->eta_ms != b->eta_ms)
        return a->eta_ms < b->eta_ms ? -1 : 1;
    return ORDER_OF(a->driver, b->driver);
}

static void on_rivals(struct seeker *seeker, struct found found)
{
    struct ranker *ranker = CONTAINER_OF(seeker, struct ranker, seeker);
    struct node *node = ranker->node;
    node->legs.len = node->ranked.len = 0;
    for (size_t i = 0; i < found.count; i++)
        *VEC_PUSH(&node->legs) = leg_of(&found.drivers[i], ranker->wanted.pickup);

    const uint32_t *eta_ms = node_estimate(node, node->legs.items, found.count);
    for (size_t i = 0; i < found.count; i++)
        if (eta_ms[i] <= ranker->wanted.max_eta_ms)
            *VEC_PUSH(&node->ranked) = (struct ranked){&found.drivers[i], eta_ms[i]};
    if (node->ranked.len > 1)
        qsort(node->ranked.items, node->ranked.len, sizeof(struct ranked), compare_ranked);
    ranker->done(ranker, node->ranked.items, MIN(node->ranked.len, ranker->wanted.limit),
                 found.is_partial);
}

void node_rank(struct node *node, const struct wanted *wanted, struct ranker *ranker)
{
    ranker->seeker.done = on_rivals;
    ranker->node = node;
    ranker->wanted = *wanted;
    struct inquiry inquiry = inquiry_for(node, wanted, 2 * wanted->limit - 1 + RANK_SPARES);
    node_seek(node, &inquiry, 1, &ranker->seeker);
}
