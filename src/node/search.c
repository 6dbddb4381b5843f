/* Searches and lookups, over the whole ring: ask whoever may hold a match, and merge. */
#include "base/system.h"
#include "cluster/supply_wire.h"
#include "node/parts.h"

/* Followed by the category and the driver. */
struct packed_inquiry {
    struct point center;
    double radius_m;
    uint32_t index, limit;
};

/* Followed by its sightings. */
struct packed_result {
    uint32_t index, count, is_cold;
};

struct result {
    VEC(struct sighting) drivers;
    unsigned sources; /* How many nodes found any. */
    bool is_cold;
};

struct hunt {
    struct errand errand;
    struct node *node;
    struct seeker *seeker;
    struct arena arena;
    size_t count;
    struct inquiry *inquiries;
    struct result *results;
};

static bool is_cold(const struct node *node, const struct inquiry *inquiry)
{
    return node->cluster != NULL && inquiry->driver.len == 0 &&
           cluster_is_cold(node->cluster, inquiry->search.center, inquiry->search.radius_m);
}

static struct found seek_here(struct node *node, const struct inquiry *inquiry)
{
    ASSERT(inquiry->limit <= SEARCH_RESULTS_MAX + 1);
    int64_t now_ms = system_epoch_ms();
    size_t count = inquiry->driver.len > 0
                       ? supply_find(node->supply, now_ms, inquiry->driver, node->sightings)
                       : supply_search(node->supply, now_ms, &inquiry->search, node->sightings,
                                       inquiry->limit);
    return (struct found){node->sightings, count, is_cold(node, inquiry)};
}

/* Marks the peers who may hold a match with `stamp`, and returns whether there are any. */
static bool mark_peers(struct node *node, const struct inquiry *inquiry, uint64_t stamp)
{
    struct cluster *cluster = node->cluster;
    bool asks_all = !cluster_is_settled(cluster);
    bool asks_any = false;
    if (inquiry->driver.len > 0) {
        asks_all = asks_all || seek_here(node, inquiry).count == 0;
    } else {
        struct area_cover cover = area_cover_of(inquiry->search.center, inquiry->search.radius_m);
        for (uint32_t nth = 0; !asks_all && nth < cover.rows * cover.columns; nth++) {
            struct peer *owner = cluster_owner(cluster, area_cover_at(&cover, nth));
            if (owner != NULL)
                owner->mark = stamp;
            asks_any |= owner != NULL;
        }
    }
    struct peers peers = cluster_peers(cluster);
    for (size_t i = 0; asks_all && i < peers.len; i++)
        peers.items[i]->mark = stamp;
    return asks_all || asks_any;
}

static void send_inquiries(struct errand *errand)
{
    struct hunt *hunt = CONTAINER_OF(errand, struct hunt, errand);
    struct peers peers = cluster_peers(errand->cluster);
    for (uint32_t index = 0; index < hunt->count; index++) {
        const struct inquiry *inquiry = &hunt->inquiries[index];
        struct result *result = &hunt->results[index];
        result->drivers.len = result->sources = result->is_cold = 0;

        struct packed_inquiry packed = {inquiry->search.center, inquiry->search.radius_m, index,
                                        inquiry->limit};
        uint64_t stamp = ++hunt->node->last_stamp;
        mark_peers(hunt->node, inquiry, stamp);
        for (size_t i = 0; i < peers.len; i++) {
            if (peers.items[i]->mark != stamp)
                continue;
            WIRE_PUT(&peers.items[i]->draft, packed);
            wire_put_text(&peers.items[i]->draft, inquiry->search.category);
            wire_put_text(&peers.items[i]->draft, inquiry->driver);
        }
    }
    errand_ask_drafts(errand, ASK_SEEK);
}

bool node_answer_seek(struct node *node, struct slice body, struct buf *out)
{
    for (struct packed_inquiry packed; WIRE_TAKE(&body, &packed);) {
        struct inquiry inquiry = {.search = {.center = packed.center, .radius_m = packed.radius_m},
                                  .limit = packed.limit};
        bool is_in_range = point_is_valid(packed.center) && packed.radius_m >= 0 &&
                           packed.radius_m <= SEARCH_RADIUS_MAX_M &&
                           packed.limit <= SEARCH_RESULTS_MAX + 1;
        if (!is_in_range || !wire_take_text(&body, &inquiry.search.category) ||
            !wire_take_text(&body, &inquiry.driver) || out->len > FRAME_BODY_MAX / 2)
            return false;
        struct found found = seek_here(node, &inquiry);
        struct packed_result result = {packed.index, (uint32_t)found.count, found.is_partial};
        WIRE_PUT(out, result);
        for (size_t i = 0; i < found.count; i++)
            wire_put_sighting(out, &found.drivers[i]);
    }
    return body.len == 0;
}

static bool on_results(struct errand *errand, struct slice answer)
{
    struct hunt *hunt = CONTAINER_OF(errand, struct hunt, errand);
    answer = arena_copy(&hunt->arena, answer);
    for (struct packed_result packed; WIRE_TAKE(&answer, &packed);) {
        if (packed.index >= hunt->count)
            return false;
        struct result *result = &hunt->results[packed.index];
        result->sources += packed.count > 0;
        result->is_cold |= packed.is_cold;
        for (struct sighting driver; packed.count-- > 0; *VEC_PUSH(&result->drivers) = driver)
            if (!wire_take_sighting(&answer, &driver))
                return false;
    }
    return answer.len == 0;
}

static int by_id_then_newest(const void *left, const void *right)
{
    const struct sighting *a = left;
    const struct sighting *b = right;
    int order = slice_compare(a->driver, b->driver);
    return order != 0 ? order : ORDER_OF(b->at_ms, a->at_ms);
}

static int by_distance_then_id(const void *left, const void *right)
{
    const struct sighting *a = left;
    const struct sighting *b = right;
    if (a->distance_m != b->distance_m)
        return a->distance_m < b->distance_m ? -1 : 1;
    return slice_compare(a->driver, b->driver);
}

/* A driver who is changing hands may have been seen twice. */
static void merge(struct result *result)
{
    struct sighting *drivers = result->drivers.items;
    qsort(drivers, result->drivers.len, sizeof *drivers, by_id_then_newest);
    size_t kept = 0;
    for (size_t i = 0; i < result->drivers.len; i++)
        if (kept == 0 || !slice_eq(drivers[kept - 1].driver, drivers[i].driver))
            drivers[kept++] = drivers[i];
    result->drivers.len = kept;
    qsort(drivers, kept, sizeof *drivers, by_distance_then_id);
}

static void on_all_results(struct errand *errand)
{
    struct hunt *hunt = CONTAINER_OF(errand, struct hunt, errand);
    for (size_t index = 0; index < hunt->count; index++) {
        const struct inquiry *inquiry = &hunt->inquiries[index];
        struct result *result = &hunt->results[index];
        struct found here = seek_here(hunt->node, inquiry);
        for (size_t i = 0; i < here.count; i++)
            *VEC_PUSH(&result->drivers) = here.drivers[i];
        if (result->sources + (here.count > 0) > 1)
            merge(result);
        hunt->seeker->done(
            hunt->seeker,
            (struct found){result->drivers.items, MIN(result->drivers.len, inquiry->limit),
                           errand->has_missed || result->is_cold || here.is_partial});
        free(result->drivers.items);
    }
    arena_fini(&hunt->arena);
    free(hunt->results);
    free(hunt);
}

static bool needs_peers(struct node *node, const struct inquiry *inquiries, size_t count)
{
    for (size_t i = 0; node_has_peers(node) && i < count; i++)
        if (mark_peers(node, &inquiries[i], 0))
            return true;
    return false;
}

/* As those of a crowd at one pickup point are. */
static bool are_alike(const struct inquiry *a, const struct inquiry *b)
{
    return a->search.center.lat_e7 == b->search.center.lat_e7 &&
           a->search.center.lng_e7 == b->search.center.lng_e7 &&
           a->search.radius_m == b->search.radius_m && a->limit == b->limit &&
           slice_eq(a->search.category, b->search.category) && slice_eq(a->driver, b->driver);
}

void node_seek(struct node *node, const struct inquiry *inquiries, size_t count,
               struct seeker *seeker)
{
    ASSERT(count > 0);
    if (!needs_peers(node, inquiries, count)) {
        struct found found = {0};
        for (size_t i = 0; i < count; i++) {
            if (i == 0 || !are_alike(&inquiries[i - 1], &inquiries[i]))
                found = seek_here(node, &inquiries[i]);
            seeker->done(seeker, found);
        }
        return;
    }
    struct hunt *hunt = mem_alloc(sizeof *hunt);
    *hunt = (struct hunt){
        .errand = {.send = send_inquiries, .heard = on_results, .done = on_all_results},
        .node = node,
        .seeker = seeker,
        .count = count,
        .results = mem_zalloc(count, sizeof *hunt->results),
    };
    hunt->inquiries = arena_alloc(&hunt->arena, count * sizeof *inquiries);
    for (size_t i = 0; i < count; i++) {
        hunt->inquiries[i] = inquiries[i];
        hunt->inquiries[i].search.category = arena_copy(&hunt->arena, inquiries[i].search.category);
        hunt->inquiries[i].driver = arena_copy(&hunt->arena, inquiries[i].driver);
    }
    errand_start(node->cluster, &hunt->errand);
}

const struct trip *node_trip_of(struct node *node, struct slice driver)
{
    return dispatch_trip_of(node->dispatch, driver);
}

enum driver_status node_status_of(struct node *node, const struct sighting *driver)
{
    const struct trip *trip = node_trip_of(node, driver->driver);
    if (trip != NULL)
        return trip->status.state == TRIP_IN_TRANSIT ? DRIVER_IN_TRANSIT : DRIVER_ASSIGNED;
    return driver->held ? DRIVER_ASSIGNED : driver->status;
}
