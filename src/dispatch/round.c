#include "dispatch/round.h"

#include "dispatch/attempt.h"
#include "dispatch/settle.h"
#include "match/assign.h"
#include "match/nearest.h"

enum {
    /* A rider alone sees this many drivers: the nearest by road is among the nearest few. */
    CANDIDATES_ALONE = 8,
    CANDIDATES_MAX = 1024,
    BREADTH_MAX = 7,
    BREADTH_PAST_REACH = 2,
    PASSES_WEIGHED_MAX = 500, /* Times the longest ETA, it fits a cost. */

    /* These keep a round to a few milliseconds. Who does not fit is first in the next one. */
    RIDERS_MAX = 1024,
    LEGS_MAX = 12000,

    /* Riders who found nobody search again this often, or less often if there are so many that
     * their searches would pass ten per millisecond. */
    REST_MIN_MS = 100,
    REST_MAX_MS = 2000,
    SEARCHES_PER_MS = 10,
};

/* Gives each distinct key of a round a number, and counts it. */
struct tally {
    struct map_link link;
    struct slice key;
    uint32_t number;
    uint32_t count;
    uint32_t closed_claim; /* For a driver, as are the rest. */
    struct hex hex;
    uint32_t scarcity_ms;
    bool is_taken; /* Since the search, or without the knowledge of whoever searched. */
};

struct rider {
    struct trip_id trip;
    const struct tally *crowd; /* The riders of this round in the same hexagon. */
    size_t first_leg, leg_count;
    int64_t since_ms;
    uint32_t priority_ms;
};

struct round {
    bool is_running;
    bool is_partial;
    uint64_t seed;
    struct assigner *assigner;
    struct arena arena;
    struct map crowds, drivers;
    size_t rested; /* Since the last waking. */

    /* By rider. */
    VEC(struct rider) riders;
    VEC(struct wanted) wanted;
    /* By leg. */
    VEC(struct eta_leg) legs;
    VEC(const struct tally *) leg_drivers;
};

struct round *round_new(uint64_t seed)
{
    struct round *round = NEW(struct round);
    round->seed = seed;
    round->assigner = assigner_new();
    return round;
}

static void end_round(struct round *round)
{
    map_fini(&round->crowds, NULL);
    map_fini(&round->drivers, NULL);
    arena_clear(&round->arena);
    round->riders.len = round->wanted.len = round->legs.len = round->leg_drivers.len = 0;
    round->is_running = false;
}

void round_free(struct round *round)
{
    if (round->is_running)
        end_round(round);
    assigner_free(round->assigner);
    arena_fini(&round->arena);
    free(round->riders.items);
    free(round->wanted.items);
    free(round->legs.items);
    free(round->leg_drivers.items);
    free(round);
}

static struct slice tally_key(const struct map_link *link)
{
    return CONTAINER_OF(link, const struct tally, link)->key;
}

static struct tally *tally(struct round *round, struct map *map, struct slice key)
{
    struct map_link *link = map_find(map, key);
    struct tally *entry = link != NULL ? CONTAINER_OF(link, struct tally, link) : NULL;
    if (entry == NULL) {
        entry = arena_alloc(&round->arena, sizeof *entry);
        *entry =
            (struct tally){.key = arena_copy(&round->arena, key), .number = (uint32_t)map->count};
        map_insert(map, &entry->link);
    }
    entry->count++;
    return entry;
}

int64_t round_due_ms(const struct dispatch *dispatch)
{
    if (dispatch->round->is_running)
        return TIME_NEVER;
    if (!list_is_empty(&dispatch->fresh) || !list_is_empty(&dispatch->woken))
        return 0;
    return list_is_empty(&dispatch->resting) ? TIME_NEVER : dispatch->wake_ms;
}

/* Takes riders from `queue` until the round holds `riders_max` or `legs_max`. Returns its legs. */
static size_t enlist(struct round *round, struct list *queue, size_t legs, size_t riders_max,
                     size_t legs_max)
{
    while (!list_is_empty(queue) && round->riders.len < riders_max && legs < legs_max) {
        struct open_trip *open = CONTAINER_OF(list_shift(queue), struct open_trip, queue_link);
        const struct trip_request *request = &open->trip.request;
        struct slice hex = {(const char *)&request->pickup.hex, sizeof request->pickup.hex};
        const struct tally *crowd = tally(round, &round->crowds, hex);

        /* Those who have passed on this trip may be the nearest, and must not use up its list. */
        uint32_t limit = (CANDIDATES_ALONE << open->breadth) + open->trip.status.offers;
        open->is_in_round = true;
        *VEC_PUSH(&round->riders) = (struct rider){.trip = open->trip.id, .crowd = crowd};
        *VEC_PUSH(&round->wanted) = (struct wanted){
            .pickup = request->pickup.at,
            .category = arena_copy(&round->arena, request->category),
            .max_eta_ms = request->max_eta_seconds * 1000U,
            .limit = limit,
        };
        legs +=
            limit + 2 * (crowd->count - 1); /* One more for each rival, and one for this rider. */
    }
    return legs;
}

void round_start(struct dispatch *dispatch)
{
    struct round *round = dispatch->round;
    if (round_due_ms(dispatch) > dispatch->now_ms)
        return;
    if (dispatch->wake_ms <= dispatch->now_ms && list_is_empty(&dispatch->woken)) {
        list_splice(&dispatch->woken, &dispatch->resting);
        size_t rest_ms = MIN(MAX(round->rested / SEARCHES_PER_MS, REST_MIN_MS), REST_MAX_MS);
        dispatch->wake_ms = dispatch->now_ms + (int64_t)rest_ms;
        round->rested = 0;
    }

    round->is_running = true;
    map_init(&round->crowds, tally_key, round->seed);
    map_init(&round->drivers, tally_key, round->seed);
    /* The longer waiting come first, and so win ties, but leave room for newcomers. */
    size_t share = list_is_empty(&dispatch->fresh) || dispatch->options.is_nearest_first ? 1 : 2;
    size_t legs = enlist(round, &dispatch->woken, 0, RIDERS_MAX / share, LEGS_MAX / share);
    enlist(round, &dispatch->fresh, legs, RIDERS_MAX, LEGS_MAX);

    /* Each rival could take one of a rider's candidates, so each adds one. */
    for (size_t i = 0; i < round->riders.len; i++) {
        struct wanted *wanted = &round->wanted.items[i];
        wanted->limit =
            MIN(wanted->limit + round->riders.items[i].crowd->count - 1, CANDIDATES_MAX);
    }
    struct action *action = emit(dispatch, ACTION_FIND);
    action->find.items = round->wanted.items;
    action->find.count = round->wanted.len;
}

static void weigh_scarcity(const struct dispatch *dispatch, struct tally *driver, struct point at)
{
    driver->hex = hex_of(at);
    driver->scarcity_ms =
        heat_scarcity_ms(balance_heat(dispatch->options.balance), dispatch->now_ms, driver->hex);
}

void round_take_candidates(struct dispatch *dispatch, const struct candidate *found, size_t count,
                           bool is_partial)
{
    struct round *round = dispatch->round;
    round->is_partial = is_partial;
    for (size_t i = 0; i < count; i++) {
        struct rider *rider = &round->riders.items[found[i].rider];
        if (rider->leg_count++ == 0)
            rider->first_leg = i;
        struct tally *driver = tally(round, &round->drivers, found[i].driver);
        driver->closed_claim = found[i].closed_claim;
        if (driver->count == 1 && dispatch->options.balance != NULL)
            weigh_scarcity(dispatch, driver, found[i].leg.from);
        *VEC_PUSH(&round->legs) = found[i].leg;
        *VEC_PUSH(&round->leg_drivers) = driver;
    }
    struct action *action = emit(dispatch, ACTION_ESTIMATE);
    action->estimate.items = round->legs.items;
    action->estimate.count = round->legs.len;
}

/* The pairs that one rider may be part of. `legs` gives each edge's leg. */
struct choices {
    struct assign_edge *edges;
    size_t *legs;
    size_t count;
};

static struct score score_of(const struct round *round, size_t index, size_t leg,
                             const uint32_t *eta_ms)
{
    return (struct score){eta_ms[leg], round->leg_drivers.items[leg]->scarcity_ms,
                          round->riders.items[index].priority_ms};
}

/* Allows the drivers who are in time, and have passed on the trip by no event but `forgiven`. */
static void allow(const struct round *round, size_t index, const struct open_trip *open,
                  const uint32_t *eta_ms, unsigned forgiven, struct choices *out)
{
    const struct rider *rider = &round->riders.items[index];
    for (size_t leg = rider->first_leg; leg < rider->first_leg + rider->leg_count; leg++) {
        const struct tally *driver = round->leg_drivers.items[leg];
        struct passes passes = trip_passes_of(&open->trip, driver->key);
        uint32_t max_eta_ms = round->wanted.items[index].max_eta_ms;
        if (driver->is_taken || eta_ms[leg] > max_eta_ms || (passes.events & ~forgiven) != 0)
            continue;
        /* Those who did not answer take turns: each pass outweighs any difference in score. */
        int64_t cost =
            SCORE_PRIORITY_MAX_MS + score_total_ms(score_of(round, index, leg, eta_ms)) +
            (int64_t)MIN(passes.count, PASSES_WEIGHED_MAX) * (max_eta_ms + HEAT_SCARCITY_MAX_MS);
        out->edges[out->count] = (struct assign_edge){driver->number, (uint32_t)cost};
        out->legs[out->count++] = leg;
    }
}

static struct choices choices_of(struct dispatch *dispatch, size_t index, const uint32_t *eta_ms)
{
    struct round *round = dispatch->round;
    struct rider *rider = &round->riders.items[index];
    if (rider->leg_count == 0)
        return (struct choices){0};
    struct choices choices = {
        .edges = arena_alloc(&round->arena, rider->leg_count * sizeof *choices.edges),
        .legs = arena_alloc(&round->arena, rider->leg_count * sizeof *choices.legs),
    };
    const struct open_trip *open = open_trip_find(dispatch, rider->trip);
    if (open == NULL || !wants_driver(open))
        return choices;
    rider->since_ms = open->trip.request.created_at_ms;
    if (!dispatch->options.is_nearest_first)
        rider->priority_ms = score_priority_ms(dispatch->now_ms - rider->since_ms);
    allow(round, index, open, eta_ms, 0, &choices);
    if (choices.count == 0) /* A driver who did not answer is better than none. */
        allow(round, index, open, eta_ms, 1U << ON_OFFER_TIMEOUT | 1U << ON_DRIVER_SILENT,
              &choices);
    return choices;
}

static void leave_unmatched(struct dispatch *dispatch, size_t index, struct open_trip *open,
                            const uint32_t *eta_ms)
{
    struct round *round = dispatch->round;
    const struct rider *rider = &round->riders.items[index];
    const struct wanted *wanted = &round->wanted.items[index];

    /* A full list may hide more drivers. If even its last is out of reach, only an odd road can
     * make one of them quicker, so the search goes just a little further. */
    bool is_full = rider->leg_count == wanted->limit;
    bool is_in_reach =
        is_full && eta_ms[rider->first_leg + rider->leg_count - 1] <= wanted->max_eta_ms;
    if (is_full && open->breadth < (is_in_reach ? BREADTH_MAX : BREADTH_PAST_REACH)) {
        open->breadth++;
        list_push(&dispatch->woken, &open->queue_link);
    } else if (leads(dispatch, open)) {
        open->found_nobody = !round->is_partial;
        round->rested++;
        list_push(&dispatch->resting, &open->queue_link);
    }
}

static void mark_if_taken(struct map_link *link, void *dispatch)
{
    struct tally *driver = CONTAINER_OF(link, struct tally, link);
    driver->is_taken = driver_find(dispatch, driver->key) != NULL;
}

/* Returns, for each rider, the index of a choice or ASSIGN_NOBODY. */
static const uint32_t *solve(struct dispatch *dispatch, const struct choices *choices)
{
    struct round *round = dispatch->round;
    size_t count = round->riders.len;
    struct assign_rider *riders = arena_alloc(&round->arena, count * sizeof *riders);
    int64_t *since_ms = arena_alloc(&round->arena, count * sizeof *since_ms);
    uint32_t *chosen = arena_alloc(&round->arena, count * sizeof *chosen);
    for (size_t i = 0; i < count; i++) {
        riders[i] = (struct assign_rider){choices[i].edges, choices[i].count};
        since_ms[i] = round->riders.items[i].since_ms;
    }
    if (dispatch->options.is_nearest_first)
        nearest_first(&round->arena, riders, since_ms, count, round->drivers.count, chosen);
    else
        assign(round->assigner, riders, count, round->drivers.count, chosen);
    return chosen;
}

static void offer(struct dispatch *dispatch, size_t index, struct open_trip *open,
                  const struct choices *choices, uint32_t chosen, const uint32_t *eta_ms)
{
    const struct round *round = dispatch->round;
    ASSERT(chosen < choices->count);
    size_t leg = choices->legs[chosen];
    struct why why = {.score = score_of(round, index, leg, eta_ms),
                      .candidates = (uint32_t)choices->count};
    for (const size_t *other = choices->legs; other < choices->legs + choices->count; other++)
        if (*other != leg)
            why_consider(&why, round->leg_drivers.items[*other]->key,
                         score_of(round, index, *other, eta_ms));

    const struct tally *driver = round->leg_drivers.items[leg];
    if (dispatch->options.balance != NULL)
        heat_note_taken(balance_heat(dispatch->options.balance), driver->hex);
    struct assignee assignee = {driver->key, round->legs.items[leg].from, driver->closed_claim,
                                eta_ms[leg]};
    attempt_start(dispatch, open, &assignee, &why, ON_OFFER, settle);
}

void round_take_etas(struct dispatch *dispatch, const uint32_t *eta_ms)
{
    struct round *round = dispatch->round;
    size_t count = round->riders.len;
    struct choices *choices = arena_alloc(&round->arena, count * sizeof *choices);
    map_each(&round->drivers, mark_if_taken, dispatch);
    for (size_t i = 0; i < count; i++)
        choices[i] = choices_of(dispatch, i, eta_ms);
    const uint32_t *chosen = solve(dispatch, choices);

    for (size_t i = 0; i < count; i++) {
        struct open_trip *open = open_trip_find(dispatch, round->riders.items[i].trip);
        if (open == NULL)
            continue;
        open->is_in_round = false;
        if (!wants_driver(open))
            continue;
        list_remove(&open->queue_link);
        if (chosen[i] == ASSIGN_NOBODY)
            leave_unmatched(dispatch, i, open, eta_ms);
        else
            offer(dispatch, i, open, &choices[i], chosen[i], eta_ms);
        settle(dispatch, open);
    }
    end_round(round);
}
