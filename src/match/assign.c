/* Shortest augmenting paths, as in Jonker and Volgenant's method, over sparse edges.
 *
 * Riders join one at a time, and the assignment stays optimal for those who have joined. Each
 * join is one run of Dijkstra's algorithm along "takes the driver of", on costs that the drivers'
 * prices keep from going negative. The path ends at a free driver or, failing that, at a rider who
 * goes without, for a penalty above any sum of real costs.
 *
 * One departure, for crowds. Riders are twins if they list the same drivers at costs that differ
 * by a constant. Twins are reached at the same distance and lead on to the same places, so a
 * search follows the edges of only one, and a crowd costs a square instead of a cube. */
#include "match/assign.h"

#include <stdbool.h>

#include "base/macros.h"
#include "base/mem.h"

/* Keeps the penalty, and sums of a few of them, well within 63 bits. */
enum { RIDERS_MAX = 1 << 24 };

#define UNREACHED INT64_MAX

struct driver {
    int64_t price;    /* Added to the cost of each edge to this driver. Zero while free. */
    int64_t distance; /* In this search, or UNREACHED. */
    uint32_t rider;   /* Who has this driver, or ASSIGN_NOBODY. */
    uint32_t via_rider, via_edge; /* The last step of the shortest path here. */
    uint32_t heap_place;
};

struct family {
    uint32_t eldest;      /* The first of this rider's twins, maybe itself. */
    uint32_t followed_by; /* In the eldest: the last search to follow the family's edges. */
};

struct assigner {
    VEC(struct driver) drivers;
    VEC(struct family) families; /* By rider. */
    VEC(uint32_t) heap;          /* Drivers reached but not settled, nearest on top. */
    VEC(uint32_t) reached;

    const struct assign_rider *riders;
    uint32_t *chosen;
    int64_t penalty;
};

/* The best end of a path so far: `rider` moves to `edge`, which may be ASSIGN_NOBODY. */
struct path_end {
    int64_t distance;
    uint32_t rider, edge;
};

struct assigner *assigner_new(void)
{
    return NEW(struct assigner);
}

void assigner_free(struct assigner *assigner)
{
    if (assigner == NULL)
        return;
    free(assigner->drivers.items);
    free(assigner->families.items);
    free(assigner->heap.items);
    free(assigner->reached.items);
    free(assigner);
}

static int64_t heap_key(const struct assigner *assigner, size_t place)
{
    return assigner->drivers.items[assigner->heap.items[place]].distance;
}

static void heap_put(struct assigner *assigner, size_t place, uint32_t driver)
{
    assigner->heap.items[place] = driver;
    assigner->drivers.items[driver].heap_place = (uint32_t)place;
}

static void heap_lift(struct assigner *assigner, size_t place, uint32_t driver)
{
    int64_t key = assigner->drivers.items[driver].distance;
    for (; place > 0 && heap_key(assigner, (place - 1) / 2) > key; place = (place - 1) / 2)
        heap_put(assigner, place, assigner->heap.items[(place - 1) / 2]);
    heap_put(assigner, place, driver);
}

static uint32_t heap_pop(struct assigner *assigner)
{
    size_t len = --assigner->heap.len, place = 0;
    uint32_t top = assigner->heap.items[0], last = assigner->heap.items[len];
    int64_t key = heap_key(assigner, len);
    for (size_t child = 1; child < len; place = child, child = 2 * child + 1) {
        child += heap_key(assigner, child + 1) < heap_key(assigner, child);
        if (heap_key(assigner, child) >= key)
            break;
        heap_put(assigner, place, assigner->heap.items[child]);
    }
    heap_put(assigner, place, last);
    return top;
}

static bool are_twins(const struct assign_rider *a, const struct assign_rider *b)
{
    if (a->edge_count != b->edge_count)
        return false;
    int64_t offset = (int64_t)a->edges[0].cost - b->edges[0].cost;
    for (size_t i = 0; i < a->edge_count; i++)
        if (a->edges[i].driver != b->edges[i].driver ||
            a->edges[i].cost != b->edges[i].cost + offset)
            return false;
    return true;
}

/* Tries only the last rider whose list starts with the same driver, whom it notes in `via_rider`
 * before any search needs that. A twin that is missed costs time and nothing else. */
static void find_families(struct assigner *assigner, uint32_t rider_count)
{
    struct family *families = assigner->families.items;
    for (uint32_t i = 0; i < rider_count; i++) {
        const struct assign_rider *rider = &assigner->riders[i];
        families[i] = (struct family){.eldest = i, .followed_by = ASSIGN_NOBODY};
        if (rider->edge_count == 0)
            continue;
        uint32_t *last = &assigner->drivers.items[rider->edges[0].driver].via_rider;
        if (*last != ASSIGN_NOBODY && are_twins(rider, &assigner->riders[*last]))
            families[i].eldest = families[*last].eldest;
        *last = i;
    }
}

/* The first edge from `edge` on that costs at most `limit`, or the count. No price is negative, so
 * the others need no look at their drivers. */
static uint32_t next_within(const struct assign_rider *list, uint32_t edge, int64_t limit)
{
    for (; edge + 4 <= list->edge_count; edge += 4) {
        const struct assign_edge *four = &list->edges[edge];
        uint32_t left = MIN(four[0].cost, four[1].cost), right = MIN(four[2].cost, four[3].cost);
        if (MIN(left, right) <= limit)
            break;
    }
    while (edge < list->edge_count && list->edges[edge].cost > limit)
        edge++;
    return edge;
}

/* `base` is the distance to `rider`, less the priced cost of the edge that it would give up. */
static void follow_edges(struct assigner *assigner, uint32_t rider, int64_t base,
                         struct path_end *end)
{
    const struct assign_rider list = assigner->riders[rider];
    struct driver *drivers = assigner->drivers.items;
    for (uint32_t edge = 0;
         (edge = next_within(&list, edge, end->distance - base)) < list.edge_count; edge++) {
        uint32_t index = list.edges[edge].driver;
        struct driver *driver = &drivers[index];
        int64_t distance = base + list.edges[edge].cost + driver->price;
        if (distance >= driver->distance || distance > end->distance)
            continue;
        if (driver->rider == ASSIGN_NOBODY) {
            *end = (struct path_end){distance, rider, edge};
            continue;
        }
        if (driver->distance == UNREACHED) {
            assigner->reached.items[assigner->reached.len++] = index;
            driver->heap_place = (uint32_t)assigner->heap.len++;
        }
        driver->distance = distance;
        driver->via_rider = rider;
        driver->via_edge = edge;
        heap_lift(assigner, driver->heap_place, index);
    }
}

static void visit(struct assigner *assigner, uint32_t newcomer, uint32_t rider, int64_t base,
                  struct path_end *end)
{
    /* Of equal ways to leave someone out, take the one that leaves out the latest. */
    int64_t without = base + assigner->penalty;
    if (without < end->distance || (without == end->distance && rider > end->rider))
        *end = (struct path_end){without, rider, ASSIGN_NOBODY};

    struct family *family = &assigner->families.items[assigner->families.items[rider].eldest];
    if (family->followed_by != newcomer) {
        family->followed_by = newcomer;
        follow_edges(assigner, rider, base, end);
    }
}

/* A tie with a free driver ends the search. A tie with going without does not, since it may lead
 * to a later rider. */
static bool may_improve(const struct path_end *end, int64_t distance)
{
    return distance < end->distance || (distance == end->distance && end->edge == ASSIGN_NOBODY);
}

static struct path_end find_path(struct assigner *assigner, uint32_t newcomer)
{
    struct path_end end = {.distance = UNREACHED};
    assigner->heap.len = assigner->reached.len = 0;
    visit(assigner, newcomer, newcomer, 0, &end);
    while (assigner->heap.len > 0 && may_improve(&end, heap_key(assigner, 0))) {
        const struct driver *driver = &assigner->drivers.items[heap_pop(assigner)];
        uint32_t rider = driver->rider;
        int64_t given_up = assigner->riders[rider].edges[assigner->chosen[rider]].cost;
        visit(assigner, newcomer, rider, driver->distance - driver->price - given_up, &end);
    }
    return end;
}

/* Raises prices until every step of the path is as good as its rider's present choice. */
static void reprice(struct assigner *assigner, int64_t path_distance)
{
    for (size_t i = 0; i < assigner->reached.len; i++) {
        struct driver *driver = &assigner->drivers.items[assigner->reached.items[i]];
        driver->price += MAX(path_distance - driver->distance, 0);
        driver->distance = UNREACHED;
    }
}

/* Walks back from the end of the path. Each rider's old driver goes to the rider before. */
static void augment(struct assigner *assigner, uint32_t newcomer, uint32_t rider, uint32_t edge)
{
    for (;;) {
        const struct assign_edge *edges = assigner->riders[rider].edges;
        uint32_t old_edge = assigner->chosen[rider];
        assigner->chosen[rider] = edge;
        if (edge != ASSIGN_NOBODY)
            assigner->drivers.items[edges[edge].driver].rider = rider;
        if (rider == newcomer)
            return;
        const struct driver *freed = &assigner->drivers.items[edges[old_edge].driver];
        rider = freed->via_rider;
        edge = freed->via_edge;
    }
}

static void reset(struct assigner *assigner, size_t rider_count, size_t driver_count)
{
    assigner->heap.len = assigner->reached.len = 0;
    VEC_RESERVE(&assigner->drivers, driver_count);
    VEC_RESERVE(&assigner->families, rider_count);
    /* Only drivers who have a rider are ever reached. */
    VEC_RESERVE(&assigner->heap, rider_count);
    VEC_RESERVE(&assigner->reached, rider_count);
    for (size_t i = 0; i < driver_count; i++)
        assigner->drivers.items[i] = (struct driver){
            .distance = UNREACHED, .rider = ASSIGN_NOBODY, .via_rider = ASSIGN_NOBODY};
}

void assign(struct assigner *assigner, const struct assign_rider *riders, size_t rider_count,
            size_t driver_count, uint32_t *chosen)
{
    ASSERT(rider_count <= RIDERS_MAX);
    reset(assigner, rider_count, driver_count);
    assigner->riders = riders;
    assigner->chosen = chosen;
    assigner->penalty = (int64_t)(rider_count + 1) << 32;
    find_families(assigner, (uint32_t)rider_count);

    for (uint32_t newcomer = 0; newcomer < rider_count; newcomer++) {
        chosen[newcomer] = ASSIGN_NOBODY;
        struct path_end end = find_path(assigner, newcomer);
        reprice(assigner, end.distance);
        augment(assigner, newcomer, end.rider, end.edge);
    }
}
