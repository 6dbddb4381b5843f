/* The operations on drivers: pings, searches and rankings. */
#include "base/system.h"
#include "node/parts.h"

/* A driver who is a little further may be quicker, so a ranking looks at this many more. */
enum { RANK_SPARES = 7 };

enum { TROUBLE_FACTOR = 4 };

struct ping_call {
    struct node *node;
    int64_t now_ms;
    void (*refused)(void *context, size_t index, enum err err, const char *reason);
    void *context;
};

static void on_refused(void *context, size_t index, enum err err, const char *reason)
{
    const struct ping_call *call = context;
    call->refused(call->context, index, err, reason);
}

static void on_held_moved(void *context, struct slice driver, struct point at, int64_t at_ms)
{
    const struct ping_call *call = context;
    node_input(call->node, call->now_ms,
               &(struct input){.kind = INPUT_MOVED, .moved = {driver, at, at_ms}});
}

void node_ping(struct node *node, const struct ping *pings, size_t count,
               void (*refused)(void *context, size_t index, enum err err, const char *reason),
               void *context)
{
    struct ping_call call = {node, system_epoch_ms(), refused, context};
    supply_ping(node->supply, call.now_ms, pings, count,
                &(struct ping_listener){on_refused, on_held_moved, &call, NULL});
    node_act(node);
}

struct verdict {
    enum err err;
    struct diag *diag;
};

static void on_only_refused(void *context, size_t index, enum err err, const char *reason)
{
    (void)index;
    struct verdict *verdict = context;
    verdict->err = FAIL(verdict->diag, err, "%s", reason);
}

enum err node_ping_one(struct node *node, const struct ping *ping, struct diag *diag)
{
    struct verdict verdict = {OK, diag};
    node_ping(node, ping, 1, on_only_refused, &verdict);
    return verdict.err;
}

void node_leave(struct node *node, struct slice driver)
{
    supply_leave(node->supply, system_epoch_ms(), driver);
}

size_t node_search(struct node *node, const struct search *search, size_t limit,
                   const struct sighting **out)
{
    ASSERT(limit <= SEARCH_RESULTS_MAX + 1);
    *out = node->sightings;
    return supply_search(node->supply, system_epoch_ms(), search, node->sightings, limit);
}

bool node_find_driver(struct node *node, struct slice driver, struct sighting *out)
{
    return supply_find(node->supply, system_epoch_ms(), driver, out);
}

size_t node_walk_drivers(struct node *node, uint64_t *cursor, size_t limit,
                         const struct sighting **out)
{
    ASSERT(limit <= SEARCH_RESULTS_MAX);
    *out = node->sightings;
    return supply_walk(node->supply, system_epoch_ms(), cursor, node->sightings, limit);
}

const struct trip *node_trip_of(struct node *node, struct slice driver)
{
    return dispatch_trip_of(node->dispatch, driver);
}

static struct eta_leg leg_of(const struct sighting *driver, struct point pickup)
{
    return (struct eta_leg){driver->at, pickup, (float)driver->distance_m, driver->bearing_deg,
                            driver->speed_mps};
}

static size_t search_for(struct node *node, const struct wanted *wanted, size_t limit,
                         const struct sighting **out)
{
    double reach_m = eta_reach_m(&node->options.eta, wanted->max_eta_ms);
    struct search search = {wanted->pickup, MIN(reach_m, SEARCH_RADIUS_MAX_M), wanted->category};
    return node_search(node, &search, limit, out);
}

void node_find_candidates(struct node *node, const struct wanted *wanted, size_t count)
{
    /* A driver whose shard is down cannot be claimed, so look past such drivers. */
    bool has_trouble = store_any_trouble(node->store) != NULL;
    node->candidates.len = 0;
    for (uint32_t rider = 0; rider < count; rider++) {
        const struct sighting *near;
        size_t room = wanted[rider].limit;
        size_t found =
            search_for(node, &wanted[rider], has_trouble ? TROUBLE_FACTOR * room : room, &near);
        for (size_t i = 0; i < found && room > 0; i++) {
            if (has_trouble &&
                store_trouble(node->store, store_shard_of(node->store, near[i].driver)) != NULL)
                continue;
            *VEC_PUSH(&node->candidates) = (struct candidate){
                near[i].driver, rider, near[i].note, leg_of(&near[i], wanted[rider].pickup)};
            room--;
        }
    }
}

const uint32_t *node_estimate(struct node *node, const struct eta_leg *legs, size_t count)
{
    VEC_RESERVE(&node->etas, count);
    eta_estimate(&node->options.eta, legs, node->etas.items, count);
    return node->etas.items;
}

struct assignee node_assignee(struct node *node, struct slice driver, struct point pickup)
{
    struct sighting found;
    if (!node_find_driver(node, driver, &found) || found.held || found.status != DRIVER_AVAILABLE)
        return (struct assignee){0};
    found.distance_m = point_distance_m(found.at, pickup);
    struct eta_leg leg = leg_of(&found, pickup);
    return (struct assignee){driver, found.at, found.note, *node_estimate(node, &leg, 1)};
}

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->eta_ms != b->eta_ms)
        return a->eta_ms < b->eta_ms ? -1 : 1;
    return (a->driver > b->driver) - (a->driver < b->driver);
}

size_t node_rank(struct node *node, const struct wanted *wanted, const struct ranked **out)
{
    const struct sighting *near;
    size_t found = search_for(node, wanted, 2 * (size_t)wanted->limit - 1 + RANK_SPARES, &near);
    node->legs.len = node->ranked.len = 0;
    for (size_t i = 0; i < found; i++)
        *VEC_PUSH(&node->legs) = leg_of(&near[i], wanted->pickup);

    const uint32_t *eta_ms = node_estimate(node, node->legs.items, found);
    for (size_t i = 0; i < found; i++)
        if (eta_ms[i] <= wanted->max_eta_ms)
            *VEC_PUSH(&node->ranked) = (struct ranked){&near[i], eta_ms[i]};
    if (node->ranked.len > 1)
        qsort(node->ranked.items, node->ranked.len, sizeof(struct ranked), compare_ranked);
    *out = node->ranked.items;
    return MIN(node->ranked.len, wanted->limit);
}
