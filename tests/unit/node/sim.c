#include "sim.h"

#include "geo/area.h"
#include "ring/owners.h"

enum { TOWN_M = 1000, SUPPLY_TTL_MS = 5000, STORE_TURNS = 6, STALL_MS = 600 };

bool sim_chance(struct sim *sim, uint32_t percent)
{
    return rng_below(&sim->rng, 100) < percent;
}

static double pick_place(struct sim *sim)
{
    return sim->border_m + rng_between(&sim->rng, -TOWN_M / 2.0, TOWN_M / 2.0);
}

bool sim_is_running(const struct sim *sim, int node)
{
    return sim->nodes[node].supply != NULL &&
           sim->network->hosts[node].paused_until <= sim->network->now_ms;
}

int sim_pick_node(struct sim *sim)
{
    int first = (int)rng_below(&sim->rng, (uint32_t)sim->count);
    for (int i = 0; i < sim->count; i++)
        if (sim_is_running(sim, (first + i) % sim->count))
            return (first + i) % sim->count;
    return -1;
}

/* The ring. */

/* As `node` sees it, or -1. */
static int owner_for(const struct sim *sim, int node, struct point at)
{
    const struct sim_node *self = &sim->nodes[node];
    if (self->owner_count == 0)
        return -1;
    return self->owners[owner_of(self->owner_ids, self->owner_count, area_of(at).index)];
}

static bool owns(struct world *world, int node, struct point pickup)
{
    return owner_for(world->ring.context, node, pickup) == node;
}

/* The owner of that place, if `node` can call it and it agrees. Else -1. */
static int reach_owner(const struct sim *sim, int node, struct point at)
{
    const struct host *hosts = sim->network->hosts;
    int owner = owner_for(sim, node, at);
    if (owner < 0 || owner == node)
        return owner;
    bool is_reached = sim_is_running(sim, owner) && hosts[node].side == hosts[owner].side &&
                      !hosts[node].is_deaf && !hosts[owner].is_deaf;
    return is_reached && owner_for(sim, owner, at) == owner ? owner : -1;
}

static void on_changed(struct network *network, size_t host)
{
    ((struct sim *)network->context)->nodes[host].has_news = true;
}

static void take_news(struct sim *sim, int node)
{
    struct sim_node *self = &sim->nodes[node];
    const struct host *host = &sim->network->hosts[node];
    const struct member *members;
    size_t count = host->outcome != SWIM_PENDING ? swim_members(host->swim, &members) : 0;
    self->has_news = false;
    self->owner_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!member_owns_areas(&members[i]))
            continue;
        self->owner_ids[self->owner_count] = owner_id(members[i].address);
        self->owners[self->owner_count++] = (int)network_host_at(members[i].address);
    }
    world_tell(sim->world, node, &(struct input){.kind = INPUT_OWNERS_CHANGED});
}

/* Supply. */

static void on_held_moved(void *context, struct slice driver, struct point at, int64_t at_ms)
{
    (void)driver, (void)at, (void)at_ms;
    *(bool *)context = true;
}

static void ping(struct sim *sim, size_t driver)
{
    struct world *world = sim->world;
    struct point at = world_place(world->driver_at_m[driver]);
    int entry = sim_pick_node(sim);
    int owner = entry < 0 ? -1 : reach_owner(sim, entry, at);
    sim->heard_by[driver] = owner;
    if (owner < 0)
        return;
    int64_t now_ms = world_clock_ms(world, owner);
    struct ping ping = {world_driver_name(world, driver), .lat_deg = at.lat_e7 / 1e7,
                        .lng_deg = at.lng_e7 / 1e7, .bearing_deg = -1, .speed_mps = -1};
    bool is_held = false;
    supply_ping(sim->nodes[owner].supply, now_ms, &ping, 1,
                &(struct ping_listener){.held_moved = on_held_moved, .context = &is_held});
    if (is_held)
        world_tell(world, owner,
                   &(struct input){.kind = INPUT_MOVED, .moved = {ping.driver, at, now_ms}});
}

struct found {
    struct sighting drivers[SIM_DRIVERS_MAX];
    size_t count;
    bool is_partial;
};

static void add_nearest_first(struct found *found, const struct sighting *driver)
{
    size_t at = found->count++;
    ASSERT(at < SIM_DRIVERS_MAX);
    for (; at > 0 && found->drivers[at - 1].distance_m > driver->distance_m; at--)
        found->drivers[at] = found->drivers[at - 1];
    found->drivers[at] = *driver;
}

/* Asks the owner on each side of the border for the drivers on that side. */
static struct found search(struct sim *sim, int node, struct point center)
{
    struct found found = {0};
    for (size_t side = 0; side < ARRAY_LEN(sim->sides); side++) {
        int owner = reach_owner(sim, node, sim->sides[side]);
        found.is_partial |= owner < 0;
        if (owner < 0)
            continue;
        struct sighting near[SIM_DRIVERS_MAX];
        size_t count =
            supply_search(sim->nodes[owner].supply, world_clock_ms(sim->world, owner),
                          &(struct search){center, .radius_m = 2 * TOWN_M}, near, ARRAY_LEN(near));
        for (size_t i = 0; i < count; i++)
            if (area_of(near[i].at).index == area_of(sim->sides[side]).index)
                add_nearest_first(&found, &near[i]);
    }
    return found;
}

/* A whole answer has just the free drivers, each once, of those whose pings reach their owner. */
static void check_exact(struct sim *sim, int node, const struct found *found)
{
    struct world *world = sim->world;
    if (found->is_partial)
        return;
    unsigned times_found[SIM_DRIVERS_MAX] = {0};
    for (size_t i = 0; i < found->count; i++)
        times_found[world_driver_number(found->drivers[i].driver)]++;
    for (size_t driver = 0; driver < world->driver_count; driver++) {
        int owner = owner_for(sim, node, world_place(world->driver_at_m[driver]));
        unsigned expected = !world->nodes[owner].is_held[driver];
        CHECK(world, sim->heard_by[driver] == owner ? times_found[driver] == expected
                                                    : times_found[driver] <= expected);
    }
    sim->exact_searches++;
}

static void find(struct sim *sim, int node, const struct wanted *wanted, size_t count)
{
    struct candidate candidates[TRIPS_MAX * SIM_DRIVERS_MAX];
    struct input input = {INPUT_CANDIDATES, .candidates.items = candidates};
    for (uint32_t rider = 0; rider < count; rider++) {
        struct found found = search(sim, node, wanted[rider].pickup);
        if (rider == 0)
            check_exact(sim, node, &found);
        input.candidates.is_partial |= found.is_partial;
        for (size_t i = 0; i < found.count; i++) {
            const struct sighting *driver = &found.drivers[i];
            struct eta_leg leg = {driver->at, wanted[rider].pickup, (float)driver->distance_m, -1,
                                  -1};
            candidates[input.candidates.count++] =
                (struct candidate){driver->driver, rider, driver->note, leg};
        }
    }
    struct world_node *self = &sim->world->nodes[node];
    dispatch_step(self->dispatch, world_clock_ms(sim->world, node), &input, &self->actions);
}

static void serve_supply(struct world *world, int node, const struct action *action)
{
    struct sim *sim = world->ring.context;
    if (action->kind == ACTION_FIND)
        find(sim, node, action->find.items, action->find.count);
    else if (action->kind == ACTION_HOLD)
        supply_hold(sim->nodes[node].supply, action->driver.id);
    else
        supply_release(sim->nodes[node].supply, action->driver.id, action->driver.closed_claim);
}

/* Nodes. */

static void forget_pings(struct sim *sim, int node)
{
    for (size_t driver = 0; driver < SIM_DRIVERS_MAX; driver++)
        if (sim->heard_by[driver] == node)
            sim->heard_by[driver] = -1;
}

void sim_set_skew(struct sim *sim, int node, int64_t skew_ms)
{
    sim->world->nodes[node].skew_ms = skew_ms;
    forget_pings(sim, node);
}

void sim_kill(struct sim *sim, int node)
{
    if (sim->nodes[node].supply == NULL)
        return;
    supply_free(sim->nodes[node].supply);
    sim->nodes[node] = (struct sim_node){0};
    network_kill(sim->network, (size_t)node);
    world_crash(sim->world, node);
    forget_pings(sim, node);
}

/* It loads the open trips, and follows the feed from a checkpoint that may lag far. */
void sim_start(struct sim *sim, int node)
{
    struct world *world = sim->world;
    sim_kill(sim, node);
    sim->nodes[node].supply =
        supply_new(&(struct supply_options){SUPPLY_TTL_MS, SLICE("X"), rng_next(&sim->rng)});
    sim->network->hosts[node].skew_ms = world->nodes[node].skew_ms;
    network_start(sim->network, (size_t)node);
    world->nodes[node].followed = rng_below(&sim->rng, (uint32_t)world->cells.len + 1);
    for (size_t trip = 0; trip < world->trip_count; trip++)
        if (!trip_state_is_final(world->trips[trip].status.state))
            world_show(world, node, trip);
}

/* One of many borders, so that the owners differ from seed to seed. */
static void pick_border(struct sim *sim)
{
    struct point origin = world_place(0);
    uint32_t row = area_of(origin).index / AREA_SIDE + 1 + rng_below(&sim->rng, 100);
    struct point border = {(int32_t)(row * (1.8e9 / AREA_SIDE) - 9e8), origin.lng_e7};
    sim->border_m = point_distance_m(origin, border);
    sim->sides[0] = world_place(sim->border_m - TOWN_M);
    sim->sides[1] = world_place(sim->border_m + TOWN_M);
    assert_int_not_equal(area_of(sim->sides[0]).index, area_of(sim->sides[1]).index);
}

struct sim *sim_new(uint64_t seed, int nodes, size_t drivers)
{
    struct sim *sim = NEW(struct sim);
    sim->rng.state = seed;
    sim->count = nodes;
    sim->store_percent = sim->feed_percent = 100;
    sim->world =
        world_new_on_ring(seed, (struct world_ring){SIM_OFFER_MS, SIM_SEARCH_MS, SIM_SILENT_MS,
                                                    owns, serve_supply, sim});
    sim->network = network_new((size_t)nodes, rng_next(&sim->rng));
    sim->network->seed_count = 2;
    sim->network->changed = on_changed;
    sim->network->context = sim;
    pick_border(sim);
    for (size_t i = 0; i < drivers; i++) {
        world_add_driver(sim->world, pick_place(sim));
        sim->heard_by[i] = -1;
        sim->ping_ms[i] = sim->world->now_ms + rng_below(&sim->rng, SIM_PING_MS);
    }
    for (int node = 0; node < nodes; node++)
        sim_start(sim, node);
    return sim;
}

void sim_free(struct sim *sim)
{
    for (int node = 0; node < sim->count; node++)
        if (sim->nodes[node].supply != NULL)
            supply_free(sim->nodes[node].supply);
    network_free(sim->network);
    world_free(sim->world);
    free(sim);
}

/* Clients. */

void sim_book(struct sim *sim)
{
    int entry = sim_pick_node(sim);
    if (entry >= 0)
        world_book(sim->world, entry, pick_place(sim));
}

void sim_take_step(struct sim *sim, size_t trip, enum trip_event event, int driver)
{
    int entry = sim_pick_node(sim);
    if (entry < 0 || sim->answer_count == SIM_STEPS_MAX)
        return;
    int owner = reach_owner(sim, entry, sim->world->trips[trip].request.pickup.at);
    world_step(sim->world, owner >= 0 && sim_chance(sim, 80) ? owner : entry, trip, event, driver,
               &sim->answers[sim->answer_count++]);
}

/* Time. */

/* Takes the operations in any order. A paused node's may commit, but it does not hear. */
static void run_store(struct sim *sim)
{
    struct world *world = sim->world;
    for (size_t turns = STORE_TURNS * world->operations.len; turns > 0; turns--) {
        if (world->operations.len == 0 || !sim_chance(sim, sim->store_percent))
            return;
        size_t index = rng_below(&sim->rng, (uint32_t)world->operations.len);
        const struct operation *operation = &world->operations.items[index];
        int node = operation->node;
        if (node >= 0 && sim->nodes[node].stalled_until > world->now_ms)
            continue;
        if (node >= 0 && operation->action.kind == ACTION_APPEND && operation->is_done &&
            sim_chance(sim, sim->stall_percent))
            sim->nodes[node].stalled_until = world->now_ms + rng_below(&sim->rng, STALL_MS);
        bool is_heard = node >= 0 && sim_is_running(sim, node);
        if (is_heard &&
            (sim->nodes[node].is_cut_from_store || sim_chance(sim, sim->failure_percent)))
            world_fail(world, index);
        else if (is_heard || node < 0 || !operation->is_done)
            world_advance(world, index);
    }
}

static void run_node(struct sim *sim, int node)
{
    struct world *world = sim->world;
    if (sim->nodes[node].has_news)
        take_news(sim, node);
    while (!sim->nodes[node].is_cut_from_store && world->nodes[node].followed < world->cells.len &&
           sim_chance(sim, sim->feed_percent))
        world_follow(world, node);
    if (dispatch_due_ms(world->nodes[node].dispatch) <= world_clock_ms(world, node))
        world_tick(world, node);
}

void sim_skip(struct sim *sim, int64_t ms)
{
    struct world *world = sim->world;
    world->now_ms += ms;
    for (size_t driver = 0; driver < world->driver_count; driver++) {
        if (sim->ping_ms[driver] <= world->now_ms) {
            sim->ping_ms[driver] = world->now_ms + SIM_PING_MS;
            ping(sim, driver);
        }
    }
    for (int node = 0; node < sim->count; node++)
        if (sim_is_running(sim, node))
            run_node(sim, node);
    run_store(sim);
}

void sim_step(struct sim *sim, int64_t ms)
{
    network_run(sim->network, ms);
    sim_skip(sim, ms);
}
