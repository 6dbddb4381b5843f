/* Lists drivers, node after node. The high half of a cursor is the seat of the node that it has
 * come to, and the low half is that node's own cursor. */
#include "base/system.h"
#include "cluster/supply_wire.h"
#include "node/parts.h"

/* A listing whose filter finds little gives a short page rather than hold the loop. */
enum { STRETCHES_MAX = 64, VISITS_MAX = 50000 };

#define NO_SEAT UINT64_MAX

struct tour {
    struct errand errand;
    struct node *node;
    struct lister *lister;
    struct listing listing;
    VEC(struct sighting) drivers;
    struct arena arena;
    bool is_partial;
};

bool listing_covers(const struct listing *listing, struct point at)
{
    bool is_east = at.lng_e7 >= listing->low.lng_e7;
    bool is_west = at.lng_e7 <= listing->high.lng_e7;
    bool wraps = listing->low.lng_e7 > listing->high.lng_e7;
    return at.lat_e7 >= listing->low.lat_e7 && at.lat_e7 <= listing->high.lat_e7 &&
           (wraps ? is_east || is_west : is_east && is_west);
}

/* The answer is sightings, and then the cursor. */
bool node_answer_list(struct node *node, struct slice body, struct buf *out)
{
    struct listing listing;
    if (!WIRE_TAKE(&body, &listing) || listing.room == 0 || listing.room > SEARCH_RESULTS_MAX)
        return false;
    uint64_t cursor = (uint32_t)listing.cursor;
    size_t visits = 0;
    do {
        size_t count =
            supply_walk(node->supply, system_epoch_ms(), &cursor, node->sightings, listing.room);
        for (const struct sighting *at = node->sightings; at < node->sightings + count; at++) {
            if (!listing_covers(&listing, at->at) || (listing.status != DRIVER_STATUS_KEPT &&
                                                      listing.status != node_status_of(node, at)))
                continue;
            wire_put_sighting(out, at);
            listing.room--;
        }
        visits += count > 0 ? count : VISITS_MAX / STRETCHES_MAX;
    } while (cursor != 0 && listing.room > 0 && visits < VISITS_MAX);
    WIRE_PUT(out, cursor);
    return true;
}

static uint64_t seat_of(uint64_t id)
{
    return id >> 33;
}

/* The first seat from `lowest` up, and who sits there: NULL for ourselves. */
static uint64_t find_seat(const struct node *node, uint64_t lowest, struct peer **peer)
{
    uint64_t own = node->cluster != NULL ? seat_of(cluster_id(node->cluster)) : 0;
    uint64_t first = own >= lowest ? own : NO_SEAT;
    struct peers peers = node->cluster != NULL ? cluster_peers(node->cluster) : (struct peers){0};
    *peer = NULL;
    for (size_t i = 0; i < peers.len; i++) {
        uint64_t seat = seat_of(peers.items[i]->id);
        if (seat >= lowest && seat < first) {
            first = seat;
            *peer = peers.items[i];
        }
    }
    return first;
}

static bool on_page(struct errand *errand, struct slice answer)
{
    struct tour *tour = CONTAINER_OF(errand, struct tour, errand);
    struct listing *listing = &tour->listing;
    uint64_t cursor;
    answer = arena_copy(&tour->arena, answer);
    for (struct sighting driver; answer.len > sizeof cursor; listing->room--) {
        if (listing->room == 0 || !wire_take_sighting(&answer, &driver))
            return false;
        *VEC_PUSH(&tour->drivers) = driver;
    }
    if (!WIRE_TAKE(&answer, &cursor))
        return false;
    listing->cursor = listing->cursor >> 32 << 32 | (uint32_t)cursor;
    return true;
}

static void visit(struct errand *errand)
{
    struct tour *tour = CONTAINER_OF(errand, struct tour, errand);
    struct node *node = tour->node;
    struct peer *peer;
    uint64_t seat = find_seat(node, tour->listing.cursor >> 32, &peer);
    if (seat != tour->listing.cursor >> 32)
        tour->listing.cursor = seat << 32;

    struct slice body = {(const char *)&tour->listing, sizeof tour->listing};
    node->message.len = 0;
    if (peer != NULL)
        errand_ask(errand, peer, ASK_LIST, body);
    else if (seat != NO_SEAT && node_answer_list(node, body, &node->message))
        on_page(errand, buf_slice(&node->message));
}

static void on_visited(struct errand *errand)
{
    struct tour *tour = CONTAINER_OF(errand, struct tour, errand);
    struct listing *listing = &tour->listing;
    tour->is_partial |= errand->has_missed;
    if (errand->has_missed || (uint32_t)listing->cursor == 0) {
        struct peer *peer;
        uint64_t seat = find_seat(tour->node, (listing->cursor >> 32) + 1, &peer);
        listing->cursor = seat == NO_SEAT ? 0 : seat << 32;
        if (seat != NO_SEAT && listing->room > 0 && errand->cluster != NULL) {
            errand->started_ms = 0;
            errand_start(errand->cluster, errand);
            return;
        }
    }
    tour->lister->done(tour->lister,
                       (struct found){tour->drivers.items, tour->drivers.len, tour->is_partial},
                       listing->cursor);
    arena_fini(&tour->arena);
    free(tour->drivers.items);
    free(tour);
}

void node_list_drivers(struct node *node, const struct listing *listing, struct lister *lister)
{
    struct tour *tour = mem_alloc(sizeof *tour);
    *tour = (struct tour){.errand = {.send = visit, .heard = on_page, .done = on_visited},
                          .node = node,
                          .lister = lister,
                          .listing = *listing};
    if (node->cluster != NULL) {
        errand_start(node->cluster, &tour->errand);
    } else {
        visit(&tour->errand);
        on_visited(&tour->errand);
    }
}
