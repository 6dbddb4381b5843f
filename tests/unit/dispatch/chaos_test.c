/* Three dispatchers fight over the same trips and drivers, through delays, failures, crashes and
 * jumps of the clock. The world checks every commit; at the end, nothing may be stuck. */
#include "world.h"

enum { SEEDS = 400, MOVES = 1200, RIVALS = 3, DRIVERS = 3, TRIPS = 8 };

static void take_random_step(struct world *world, struct rng *rng, int node, struct answer *answer)
{
    static const enum trip_event events[] = {
        ON_ACCEPT, ON_ACCEPT,   ON_ARRIVE,  ON_ARRIVE, ON_START,
        ON_START,  ON_COMPLETE, ON_DECLINE, ON_ASSIGN, ON_DRIVER_CANCEL,
    };
    size_t trip = rng_below(rng, (uint32_t)world->trip_count);
    if (rng_below(rng, 60) == 0)
        world_step(world, node, trip, ON_RIDER_CANCEL, -1, answer);
    else
        world_step(world, node, trip, events[rng_below(rng, ARRAY_LEN(events))],
                   (int)rng_below(rng, DRIVERS), answer);
}

static void move(struct world *world, struct rng *rng, struct answer *answer)
{
    int node = (int)rng_below(rng, RIVALS);
    uint32_t operations = (uint32_t)world->operations.len;
    uint32_t roll = rng_below(rng, 200);
    if (roll < 110 && operations > 0) {
        world_advance(world, rng_below(rng, operations));
    } else if (roll < 114 && operations > 0) {
        world_fail(world, rng_below(rng, operations));
    } else if (roll < 150) {
        world->now_ms += rng_below(rng, 60);
        world_tick(world, node);
    } else if (roll < 175) {
        world_follow(world, node);
    } else if (roll < 193) {
        take_random_step(world, rng, node, answer);
    } else if (roll < 196 && world->trip_count < TRIPS) {
        world_book(world, node, rng_below(rng, 500));
    } else if (roll < 199) {
        world->now_ms += (int64_t)rng_below(rng, 3 * OFFER_MS) - OFFER_MS;
    } else {
        world_crash(world, node);
    }
}

/* One healthy node, with time enough, leaves open only the trips that wait for their driver. */
static void settle_down(struct world *world)
{
    world_crash(world, 1);
    world_crash(world, 2);
    for (int i = 0; i < 20; i++) {
        while (world->operations.len > 0)
            world_advance(world, 0);
        while (world_follow(world, 0)) {
        }
        world->now_ms += SEARCH_MS;
        world_run(world, 0, 1, NULL);
    }
    size_t open = 0;
    bool is_busy[DRIVERS] = {0};
    for (size_t i = 0; i < world->trip_count; i++) {
        const struct trip_status *status = &world->trips[i].status;
        if (status->state < TRIP_IN_TRANSIT)
            fail_msg("seed %" PRIu64 ": stuck after %s", world->seed, world_story(world, i));
        if (status->state == TRIP_IN_TRANSIT)
            is_busy[status->driver.data[1] - '0'] = true;
        open += !trip_state_is_final(status->state);
    }
    assert_memory_equal(world->nodes[0].is_held, is_busy, sizeof is_busy);
    assert_int_equal(dispatch_open_trips(world->nodes[0].dispatch), open);
}

TEST(no_interleaving_books_a_driver_twice_or_strands_a_trip)
{
    size_t fences = 0;
    size_t rides = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        static struct answer answers[MOVES];
        struct rng rng = {seed};
        struct world *world = world_new(seed);
        for (size_t i = 0; i < DRIVERS; i++)
            world_add_driver(world, rng_below(&rng, 500));
        world_book(world, 0, 0);
        for (size_t i = 0; i < MOVES; i++)
            move(world, &rng, &answers[i]);
        settle_down(world);
        for (size_t i = 0; i < world->trip_count; i++) {
            fences += strstr(world_story(world, i), "fenced") != NULL;
            rides += strstr(world_story(world, i), "started") != NULL;
        }
        world_free(world);
    }
    /* The moves must reach the paths that this test is for. */
    assert_true(fences > SEEDS / 10);
    assert_true(rides > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_interleaving_books_a_driver_twice_or_strands_a_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
