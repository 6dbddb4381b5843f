#include "node/quote.h"

#include <math.h>

#include "base/system.h"
#include "node/parts.h"
#include "node/scores.h"

/* The driver's way to the pickup and the ride are timed side by side. */
struct quoting {
    struct node *node;
    struct quoter *quoter;
    struct quote quote;
    unsigned unanswered;
    struct scorer scorer;

    struct trip trip; /* As it would be at its end. */
    struct osrm_query query;
    struct eta_leg ride;
    uint32_t ride_ms;
    float ride_m;
    struct arena arena;
};

struct surge_log *node_surge(struct node *node)
{
    return node->surge;
}

static void count_answer(struct quoting *quoting)
{
    if (--quoting->unanswered > 0)
        return;
    struct buf fare = {0};
    if (quoting->ride_ms != UINT32_MAX) {
        quoting->trip.status.at_ms = quoting->ride_ms;
        fare_put_json(&fare, quoting->node->options.tariff, &quoting->trip, lrintf(quoting->ride_m),
                      &quoting->arena);
    }
    quoting->quote.fare = buf_slice(&fare);
    quoting->quoter->done(quoting->quoter, &quoting->quote);
    buf_fini(&fare);
    arena_fini(&quoting->arena);
    free(quoting);
}

static void on_scored(struct scorer *scorer, const struct scored *best, size_t count,
                      bool is_partial)
{
    struct quoting *quoting = CONTAINER_OF(scorer, struct quoting, scorer);
    quoting->quote.eta_ms = count > 0 ? best->eta_ms : UINT32_MAX;
    quoting->quote.is_partial = is_partial;
    count_answer(quoting);
}

static void on_ride_timed(struct osrm_query *query)
{
    count_answer(CONTAINER_OF(query, struct quoting, query));
}

/* A ride leaves the pickup's traffic behind, so each half goes at the speed of its own end. */
static void time_ride(struct quoting *quoting, struct point from, struct point to)
{
    struct node *node = quoting->node;
    float half_m = (float)point_distance_m(from, to) / 2;
    const struct eta_leg halves[] = {{to, from, half_m, -1, -1}, {from, to, half_m, -1, -1}};
    const uint32_t *half_ms = node_estimate(node, halves, ARRAY_LEN(halves));
    quoting->ride = halves[1];
    quoting->ride_ms = (uint32_t)MIN((uint64_t)half_ms[0] + half_ms[1], UINT32_MAX);
    quoting->ride_m = 2 * half_m * (float)node->options.eta.detour;
    quoting->query = (struct osrm_query){
        .legs = {&quoting->ride, &quoting->ride_ms, &quoting->ride_m, 1}, .done = on_ride_timed};
    quoting->unanswered++;
    osrm_ask(node->osrm, &quoting->query);
}

void node_quote(struct node *node, const struct trip_request *request, struct quoter *quoter)
{
    struct quoting *quoting = mem_alloc(sizeof *quoting);
    *quoting = (struct quoting){
        .node = node,
        .quoter = quoter,
        .quote.surge = surge_log_at(node->surge, request->pickup.hex, system_epoch_ms()),
        .unanswered = 1,
        .scorer.done = on_scored,
        .ride_ms = UINT32_MAX,
    };
    quoting->trip.request.category = arena_copy(&quoting->arena, request->category);
    quoting->trip.request.surge = quoting->quote.surge;
    if (request->dropoff.hex.index != 0)
        time_ride(quoting, request->pickup.at, request->dropoff.at);

    struct wanted wanted = {request->pickup.at, request->category, request->max_eta_seconds * 1000U,
                            1};
    node_score(node, &wanted, &quoting->scorer);
}
