#include "match/hints/planner.h"

#include <math.h>

#include "match/hints/effort.h"
#include "match/hints/town.h"

enum {
    DRIVE_MIN_S = 20, /* A shorter hint is not worth a driver's attention. */
    DRIVE_MAX_S = 1800,
    HINT_SLACK_MS = 60000, /* A hint holds for twice its drive, and this. */
    BATCH_RIDERS_MAX = 300000,
};

enum phase { CHOOSING, GATHERING, PLANNING };

struct planner {
    struct balance_options options;
    const struct balance_host *host;
    struct history history;
    struct ledger ledger;
    struct rng rng;

    /* The batch. */
    enum phase phase;
    struct list towns;
    double riders;
    uint64_t cursor;
    uint32_t cars_advised; /* Of the first town. */

    /* For the length of one slice. */
    int64_t now_ms, left_ns;
};

struct planner *planner_new(const struct balance_options *options, const struct balance_host *host)
{
    struct planner *planner = NEW(struct planner);
    planner->options = *options;
    planner->host = host;
    planner->rng.state = options->seed;
    history_init(&planner->history, rng_next(&planner->rng));
    ledger_init(&planner->ledger, rng_next(&planner->rng));
    list_init(&planner->towns);
    return planner;
}

static void drop_first_town(struct planner *planner)
{
    town_free(CONTAINER_OF(list_shift(&planner->towns), struct town, link));
    planner->cars_advised = 0;
}

void planner_free(struct planner *planner)
{
    while (!list_is_empty(&planner->towns))
        drop_first_town(planner);
    history_fini(&planner->history);
    ledger_fini(&planner->ledger);
    free(planner);
}

struct history *planner_history(struct planner *planner)
{
    return &planner->history;
}

struct ledger *planner_ledger(struct planner *planner)
{
    return &planner->ledger;
}

static struct zone *due_zone(const struct planner *planner, int64_t now_ms)
{
    const struct list *queue = &planner->history.queue;
    if (list_is_empty(queue))
        return NULL;
    struct zone *zone = CONTAINER_OF(queue->next, struct zone, queue_link);
    bool is_due = zone->queued_ms + planner->options.interval_ms <= now_ms;
    return is_due && zone->town == NULL ? zone : NULL;
}

bool planner_has_work(const struct planner *planner, int64_t now_ms)
{
    return !list_is_empty(&planner->towns) || due_zone(planner, now_ms) != NULL ||
           timers_next_ms(&planner->ledger.timers) <= now_ms;
}

static void choose(struct planner *planner, struct zone *zone)
{
    const struct balance_host *host = planner->host;
    planner->left_ns -= EFFORT_LOOKUP_NS;
    zone_trim(zone, planner->now_ms);
    if (zone->count == 0) {
        history_drop(&planner->history, zone);
    } else if (host->holds != NULL && !host->holds(host->context, zone->key.area)) {
        history_requeue(&planner->history, planner->now_ms, zone);
    } else {
        struct town *town = town_new(&planner->history, planner->now_ms, zone, host);
        town->rehearsal.reach_m = (float)(planner->options.speed_mps * DRIVE_MAX_S);
        town->rehearsal.close_m = (float)(planner->options.speed_mps * REHEARSAL_RUSH_S);
        town->rehearsal.rng.state = rng_next(&planner->rng);
        list_push(&planner->towns, &town->link);
        planner->riders += (double)town->pickups * REHEARSAL_DEMAND_S / (double)town->span_s;
        planner->left_ns -= (int64_t)town->zones.len * EFFORT_HINT_NS;
    }
}

static void gather_one(struct planner *planner, const struct balance_driver *driver)
{
    const struct history *history = &planner->history;
    struct zone *zone = history_find(history, history_key(history, driver->at, driver->category));
    if (zone == NULL || zone->town == NULL)
        return;
    planner->left_ns -= EFFORT_LOOKUP_NS;

    struct point at = driver->at;
    if (driver->is_idle) {
        enum stance stance = ledger_review(&planner->ledger, planner->now_ms, driver->id, &at);
        if (stance == STANCE_OPEN)
            town_add_driver(zone->town, at, driver->id);
        else
            town_add_car(zone->town, at, 0, stance == STANCE_DEAF ? CAR_DEAF : CAR_COUNTED_ON);
    } else if (planner->host->dropoff_of(planner->host->context, driver->id, &at)) {
        double free_s = point_distance_m(driver->at, at) / planner->options.speed_mps;
        if (free_s < REHEARSAL_RUSH_S)
            town_add_car(zone->town, at, (float)free_s, CAR_COUNTED_ON);
    }
}

/* Returns whether the walk is over. */
static bool gather(struct planner *planner)
{
    struct balance_driver drivers[BALANCE_WALK_MAX];
    size_t count = planner->host->walk(planner->host->context, &planner->cursor, drivers);
    planner->left_ns -= (int64_t)BALANCE_WALK_MAX * EFFORT_WALK_NS;
    for (size_t i = 0; i < count; i++)
        gather_one(planner, &drivers[i]);
    return planner->cursor == 0;
}

static double speed_mps_at(const struct planner *planner, struct point at)
{
    const struct balance_host *host = planner->host;
    return host->speed_mps_at != NULL ? host->speed_mps_at(host->context, at)
                                      : planner->options.speed_mps;
}

/* A metre of a hint costs a metre of empty driving. Its yield comes off the drive to the pickup,
 * which is both empty and waited for, so it breaks even at a yield of 1 / (1 + wait_worth). */
static void advise(struct planner *planner, const struct town *town, uint32_t number)
{
    const struct tree_car *car = &town->rehearsal.tree.cars.items[number];
    if (car->tag >= CAR_DEAF)
        return;
    planner->left_ns -= EFFORT_ADVICE_NS;
    struct spot move =
        rehearsal_advice(&town->rehearsal, number, (float)(1 / (1 + planner->options.wait_worth)));
    if (hypotf(move.m[0], move.m[1]) < planner->options.speed_mps * DRIVE_MIN_S)
        return;

    planner->left_ns -= EFFORT_HINT_NS;
    struct slice driver = town->drivers.items[car->tag];
    struct point from = town_point(town, car->at);
    struct spot goal = {{car->at.m[0] + move.m[0], car->at.m[1] + move.m[1]}};
    struct hint hint = {.to = town_point(town, goal)};
    hint.distance_m = (uint32_t)ceil(point_distance_m(from, hint.to));
    hint.drive_ms = (uint32_t)(hint.distance_m / speed_mps_at(planner, hint.to) * 1000) + 1;
    hint.expires_at_ms = planner->now_ms + 2 * (int64_t)hint.drive_ms + HINT_SLACK_MS;
    if (!ledger_turns_back(&planner->ledger, planner->now_ms, driver, from, hint.to) &&
        planner->host->give(planner->host->context, driver, &hint))
        ledger_add(&planner->ledger, planner->now_ms, driver, from, &hint);
}

/* Returns whether the town is done with. */
static bool plan(struct planner *planner, struct town *town)
{
    struct rehearsal *rehearsal = &town->rehearsal;
    if (town->drivers.len == 0)
        return true;
    if (!town_copy_pickups(town, planner->now_ms, &planner->left_ns))
        return false;
    if (rehearsal->pickups.len == 0)
        return true;
    if (!rehearsal_work(rehearsal, &planner->left_ns))
        return false;
    while (planner->cars_advised < rehearsal->tree.cars.len && planner->left_ns > 0)
        advise(planner, town, planner->cars_advised++);
    return planner->cars_advised == rehearsal->tree.cars.len;
}

static void step(struct planner *planner)
{
    struct zone *zone;
    switch (planner->phase) {
    case CHOOSING:
        zone = planner->riders < BATCH_RIDERS_MAX ? due_zone(planner, planner->now_ms) : NULL;
        if (zone != NULL)
            choose(planner, zone);
        else
            planner->phase = GATHERING;
        break;
    case GATHERING:
        if (gather(planner))
            planner->phase = PLANNING;
        break;
    case PLANNING:
        if (plan(planner, CONTAINER_OF(planner->towns.next, struct town, link)))
            drop_first_town(planner);
        break;
    }
    if (list_is_empty(&planner->towns)) {
        planner->phase = CHOOSING;
        planner->riders = 0;
    }
}

void planner_work(struct planner *planner, int64_t now_ms, int64_t left_ns)
{
    planner->now_ms = now_ms;
    planner->left_ns = left_ns;
    while (planner->left_ns > 0 && planner_has_work(planner, now_ms)) {
        if (ledger_forget(&planner->ledger, now_ms))
            planner->left_ns -= EFFORT_LOOKUP_NS;
        else
            step(planner);
    }
}
