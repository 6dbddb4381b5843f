/* Seeded storms over sim.h, each followed by a calm in which everything must come right.
 *
 * SEEDS=FIRST-LAST picks the seeds, and SEEDS=N repeats one. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "sim.h"

enum { SEEDS = 500, STORM_MS = 14000, STEP_MS = 80, TRIPS = 16, SKEW_MS = 8000 };

static char current_seed[64];

/* Faults. */

static void heal(struct sim *sim, int node)
{
    struct host *host = &sim->network->hosts[node];
    host->side = 0;
    host->is_deaf = sim->nodes[node].is_cut_from_store = false;
    if (host->swim == NULL ||
        network_member(sim->network, (size_t)node, (size_t)node)->status == MEMBER_LEFT)
        sim_start(sim, node);
}

static void leave(struct sim *sim, int node)
{
    network_tell(sim->network, (size_t)node, (struct swim_input){.kind = SWIM_LEAVE});
    world_tell(sim->world, node, &(struct input){.kind = INPUT_STOP});
}

static void strike(struct sim *sim)
{
    int node = (int)rng_below(&sim->rng, (uint32_t)sim->count);
    struct host *hosts = sim->network->hosts;
    uint32_t roll = rng_below(&sim->rng, 14);
    if (roll < 2) {
        for (int i = 0; i < sim->count; i++)
            hosts[i].side = rng_below(&sim->rng, 2);
    } else if (roll == 2) {
        sim_kill(sim, node);
    } else if (roll == 3) {
        sim_start(sim, node);
    } else if (roll == 4) {
        hosts[node].paused_until = sim->network->now_ms + rng_below(&sim->rng, 5000);
    } else if (roll == 5) {
        hosts[node].is_deaf = true;
    } else if (roll == 6) {
        sim->nodes[node].is_cut_from_store = true;
    } else if (roll == 7) {
        sim_set_skew(sim, node, (int64_t)rng_below(&sim->rng, 2 * SKEW_MS) - SKEW_MS);
    } else if (roll == 8 && sim_is_running(sim, node)) {
        leave(sim, node);
    } else {
        heal(sim, node);
    }
}

/* Each seed has weather of its own, since a bug may need one fault and the lack of another. */
static void pick_weather(struct sim *sim)
{
    struct rng *rng = &sim->rng;
    sim->network->loss_percent = rng_below(rng, 3) * 10;
    sim->network->copy_percent = rng_below(rng, 2) * 10;
    sim->network->delay_ms = 1U << rng_below(rng, 10);
    sim->store_percent = 100 - rng_below(rng, 4) * 20;
    sim->feed_percent = 100 - rng_below(rng, 4) * 30;
    sim->failure_percent = rng_below(rng, 3) * 4;
    sim->stall_percent = rng_below(rng, 3) * 10;
}

/* People. */

static int driver_of(const struct trip_status *status)
{
    return (int)world_driver_number(status->driver);
}

static void drive_on(struct sim *sim, size_t trip)
{
    static const enum trip_event next[] = {[TRIP_OFFERED] = ON_ACCEPT,
                                           [TRIP_ACCEPTED] = ON_ARRIVE,
                                           [TRIP_ARRIVING] = ON_START,
                                           [TRIP_IN_TRANSIT] = ON_COMPLETE};
    const struct trip_status *status = &sim->world->trips[trip].status;
    if (trip_state_binds(status->state))
        sim_take_step(sim, trip, next[status->state], driver_of(status));
}

static void act(struct sim *sim)
{
    static const enum trip_event whims[] = {ON_DECLINE, ON_DECLINE, ON_ACCEPT,
                                            ON_ASSIGN,  ON_ASSIGN,  ON_DRIVER_CANCEL};
    struct world *world = sim->world;
    for (uint32_t percent = 3; world->trip_count < TRIPS && sim_chance(sim, percent); percent = 60)
        sim_book(sim); /* In bursts, so that owners want the same driver at the same time. */
    if (world->trip_count == 0)
        return;
    size_t trip = rng_below(&sim->rng, (uint32_t)world->trip_count);
    uint32_t roll = rng_below(&sim->rng, 100);
    if (roll == 0)
        sim_take_step(sim, trip, ON_RIDER_CANCEL, -1);
    else if (roll < 12)
        sim_take_step(sim, trip, whims[rng_below(&sim->rng, ARRAY_LEN(whims))],
                      (int)rng_below(&sim->rng, (uint32_t)world->driver_count));
    else
        drive_on(sim, trip);
}

static void storm(struct sim *sim, int64_t ms, uint32_t strike_percent)
{
    for (int64_t end_ms = sim->world->now_ms + ms; sim->world->now_ms < end_ms;) {
        if (sim_chance(sim, strike_percent))
            strike(sim);
        act(sim);
        sim_step(sim, 1 + rng_below(&sim->rng, STEP_MS));
    }
}

/* The calm. Clocks stay wrong. */

static void await_one_view(struct sim *sim)
{
    struct network *network = sim->network;
    network->loss_percent = sim->failure_percent = sim->stall_percent = 0;
    network->delay_ms = 2;
    sim->store_percent = sim->feed_percent = 100;
    for (int node = 0; node < sim->count; node++) {
        network->hosts[node].paused_until = 0;
        heal(sim, node);
    }
    for (int steps = 0; !network_agrees(network); steps++) {
        CHECK(sim->world, steps < 100);
        sim_step(sim, 100);
    }
    sim_step(sim, 0);
}

static bool is_at_rest(const struct sim *sim)
{
    const struct world *world = sim->world;
    for (size_t trip = 0; trip < world->trip_count; trip++)
        if (world->trips[trip].status.state < TRIP_COMPLETED)
            return false;
    for (int node = 0; node < sim->count; node++)
        if (world->nodes[node].followed < world->cells.len ||
            dispatch_due_ms(world->nodes[node].dispatch) != TIME_NEVER)
            return false;
    return world->operations.len == 0;
}

static void await_rest(struct sim *sim)
{
    struct world *world = sim->world;
    for (int steps = 0; !is_at_rest(sim); steps++) {
        for (size_t trip = 0; trip < world->trip_count; trip++) {
            if (steps == 200 && world->trips[trip].status.state < TRIP_COMPLETED)
                fail_msg("stranded after %s", world_story(world, trip));
            drive_on(sim, trip);
        }
        CHECK(world, steps < 200);
        sim_skip(sim, 400);
    }
}

/* Nothing bills here, so completed trips stay open. */
static void check_that_all_caught_up(const struct sim *sim)
{
    const struct world *world = sim->world;
    for (int node = 0; node < sim->count; node++) {
        const struct world_node *self = &world->nodes[node];
        for (size_t trip = 0; trip < world->trip_count; trip++) {
            const struct trip *stored = &world->trips[trip];
            const struct trip *known = dispatch_find(self->dispatch, stored->id);
            CHECK(world, trip_state_is_final(stored->status.state)
                             ? known == NULL
                             : known != NULL && known->status.ref == stored->status.ref);
        }
        for (size_t driver = 0; driver < world->driver_count; driver++)
            CHECK(world, !self->is_held[driver]);
    }
}

/* In less time than anyone would stand by for, so it is the owner who does it. */
static void check_that_a_new_rider_is_matched(struct sim *sim)
{
    struct world *world = sim->world;
    sim_skip(sim, SIM_PING_MS);
    sim_book(sim);
    const struct trip *trip = &world->trips[world->trip_count - 1];
    for (int steps = 0; trip->status.offers == 0 && trip->status.state == TRIP_REQUESTED; steps++) {
        CHECK(world, steps * 100 < STANDBY_MS);
        sim_skip(sim, 100);
    }
    CHECK(world, trip->status.offers > 0);
}

static void calm(struct sim *sim)
{
    await_one_view(sim);
    await_rest(sim);
    check_that_all_caught_up(sim);
    for (int node = 0; node < sim->count; node++)
        sim_set_skew(sim, node, SKEW_MS); /* Or the search might time out at once. */
    check_that_a_new_rider_is_matched(sim);
}

/* How often the storms reached the paths that they are for. */
struct reach {
    size_t seeds, offers, fences, rides, searches;
};

static void add_reach(struct reach *reach, const struct sim *sim)
{
    reach->seeds++;
    reach->searches += sim->exact_searches;
    for (size_t i = 0; i < sim->world->steps.len; i++) {
        enum trip_event event = sim->world->steps.items[i].event;
        reach->offers += event == ON_OFFER;
        reach->fences += event == ON_FENCE;
        reach->rides += event == ON_COMPLETE;
    }
}

static void run_seed(uint64_t seed, struct reach *reach)
{
    snprintf(current_seed, sizeof current_seed, "Repeat this with SEEDS=%" PRIu64 "\n", seed);
    struct sim *sim = sim_new(seed, 3 + (int)(seed % 3), 1 + seed / 3 % SIM_DRIVERS_MAX);
    pick_weather(sim);
    storm(sim, STORM_MS, 1 + rng_below(&sim->rng, 6));
    calm(sim);
    add_reach(reach, sim);
    sim_free(sim);
    current_seed[0] = '\0';
}

TEST(the_promises_hold_through_any_storm)
{
    uint64_t first = 0, last = SEEDS - 1;
    const char *range = getenv("SEEDS");
    if (range != NULL) {
        struct slice rest = slice_of(range);
        if (!slice_to_u64(slice_cut(&rest, '-'), &first) ||
            !slice_to_u64(rest.len > 0 ? rest : slice_of(range), &last) || last < first)
            fail_msg("SEEDS=%s: expected N or FIRST-LAST", range);
    }
    struct reach reach = {0};
    for (uint64_t seed = first; seed <= last; seed++)
        run_seed(seed, &reach);
    print_message("%zu seeds: %zu offers, %zu fences, %zu rides, %zu searches checked\n",
                  reach.seeds, reach.offers, reach.fences, reach.rides, reach.searches);
    if (reach.seeds >= SEEDS)
        assert_true(reach.fences > reach.seeds / 20 && reach.rides > reach.seeds &&
                    reach.searches > reach.seeds);
}

TEST(five_nodes_split_for_longer_than_memory_never_book_a_driver_twice)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        struct sim *sim = sim_new(seed, 5, 2);
        await_one_view(sim);
        sim->network->hosts[3].side = sim->network->hosts[4].side = 1;
        for (int64_t ms = 0; ms < SWIM_REMEMBER_MS + 10000; ms += 1000)
            sim_step(sim, 1000);
        assert_null(network_member(sim->network, 0, 3));
        storm(sim, STORM_MS, 0);
        assert_true(sim->world->claims[0].ref + sim->world->claims[1].ref > 2);
        calm(sim);
        sim_free(sim);
    }
}

static void tell_seed(int signal)
{
    (void)signal;
    (void)!write(STDERR_FILENO, current_seed, strlen(current_seed));
}

static int after_storms(void **state)
{
    (void)state;
    tell_seed(0);
    return 0;
}

int main(void)
{
    signal(SIGABRT, tell_seed);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_promises_hold_through_any_storm, after_storms),
        cmocka_unit_test(five_nodes_split_for_longer_than_memory_never_book_a_driver_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
