/* Dispatchers on a ring, where each trip has an owner and the others stand by. */
#include "world.h"

enum { A, B };

static int owner;

static bool owns(struct world *world, int node, struct point pickup)
{
    (void)world, (void)pickup;
    return node == owner;
}

static void catch_up(struct world *world, int node)
{
    while (world_follow(world, node))
        world_run(world, node, 0, NULL);
}

static void hand_to(struct world *world, int node)
{
    owner = node;
    for (int each = A; each <= B; each++) {
        world_tell(world, each, &(struct input){.kind = INPUT_OWNERS_CHANGED});
        world_tick(world, each);
    }
}

/* A owns trip 0, which was booked through B. */
static struct world *with_booking(size_t drivers)
{
    owner = A;
    struct world *world = world_new_on_ring(1, (struct world_ring){.owns = owns});
    for (size_t i = 0; i < drivers; i++)
        world_add_driver(world, 500.0 * (double)i);
    world_book(world, B, 100);
    return world;
}

/* As above, and A has taken it as far as `last`. B knows. */
static struct world *with_trip_after(enum trip_event last)
{
    struct world *world = with_booking(1);
    catch_up(world, A);
    for (enum trip_event event = ON_ACCEPT; event <= last; event++) {
        struct answer answer;
        world_step(world, A, 0, event, 0, &answer);
        world_run(world, A, 0, NULL);
        assert_true(answer.is_given && answer.err == OK);
    }
    catch_up(world, B);
    return world;
}

static size_t count_cells(const struct world *world, struct slice column)
{
    size_t count = 0;
    for (size_t i = 0; i < world->cells.len; i++)
        count += slice_eq(world->cells.items[i].key.column, column);
    return count;
}

TEST(the_owner_matches_a_trip_that_it_only_met_in_the_feed)
{
    struct world *world = with_booking(1);
    world_run(world, B, STANDBY_MS - 1, NULL);
    assert_int_equal(world->nodes[B].rounds, 0);
    catch_up(world, A);
    assert_string_equal(world_story(world, 0), "booked offered:d0");
    world_free(world);
}

TEST(another_steps_in_for_an_owner_that_does_not_match)
{
    struct world *world = with_booking(1);
    world_run(world, B, 2 * STANDBY_MS, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d0");
    world_free(world);
}

TEST(one_who_stands_by_searches_seldom)
{
    struct world *world = with_booking(0);
    world_run(world, B, 20 * STANDBY_MS, NULL);
    assert_in_range(world->nodes[B].rounds, 10, 20);
    world_free(world);
}

TEST(a_new_owner_matches_at_once_and_the_old_one_stops)
{
    struct world *world = with_booking(0);
    catch_up(world, A);
    world_run(world, A, 1000, NULL);
    hand_to(world, B);
    assert_int_equal(world->nodes[B].rounds, 1);
    world_add_driver(world, 0);
    world_run(world, A, 1000, NULL);
    assert_string_equal(world_story(world, 0), "booked");
    world_run(world, B, 0, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d0");
    world_free(world);
}

TEST(an_offer_times_out_late_at_another_and_on_time_at_a_new_owner)
{
    for (int new_owner = A; new_owner <= B; new_owner++) {
        struct world *world = with_trip_after(ON_OFFER);
        hand_to(world, new_owner);
        world_run(world, B, OFFER_MS + (new_owner == B ? 0 : STANDBY_MS) - 1, NULL);
        assert_string_equal(world_story(world, 0), "booked offered:d0");
        world_run(world, B, 1, "claim");
        assert_string_equal(world_story(world, 0), "booked offered:d0 offer_timeout:d0");
        world_free(world);
    }
}

TEST(only_the_owner_finds_a_driver_silent_and_counts_from_the_hand_over)
{
    struct world *world = with_trip_after(ON_ACCEPT);
    world_run(world, B, 20 * SILENT_MS, NULL);
    hand_to(world, B);
    world_run(world, B, SILENT_MS - 1, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d0 accepted:d0");
    world_run(world, B, 1, "claim");
    assert_string_equal(world_story(world, 0), "booked offered:d0 accepted:d0 driver_silent:d0");
    world_free(world);
}

TEST(every_node_holds_the_driver_of_anothers_trip)
{
    struct world *world = with_trip_after(ON_ACCEPT);
    assert_true(world->nodes[B].is_held[0]);
    struct answer answer;
    world_step(world, A, 0, ON_RIDER_CANCEL, -1, &answer);
    world_run(world, A, 0, NULL);
    catch_up(world, B);
    assert_false(world->nodes[B].is_held[0]);
    assert_int_equal(dispatch_open_trips(world->nodes[B].dispatch), 0);
    world_free(world);
}

TEST(an_old_owner_stores_the_route_that_it_has_heard)
{
    struct world *world = with_trip_after(ON_START);
    world_run(world, A, 4000, NULL);
    world_tell(world, A,
               &(struct input){.kind = INPUT_MOVED,
                               .moved = {SLICE("d0"), world_place(150), world->now_ms}});
    world_run(world, A, 0, NULL);
    assert_int_equal(count_cells(world, COLUMN_ROUTE), 0);
    hand_to(world, B);
    world_run(world, A, 0, NULL);
    assert_int_equal(count_cells(world, COLUMN_ROUTE), 1);
    world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owner_matches_a_trip_that_it_only_met_in_the_feed),
        cmocka_unit_test(another_steps_in_for_an_owner_that_does_not_match),
        cmocka_unit_test(one_who_stands_by_searches_seldom),
        cmocka_unit_test(a_new_owner_matches_at_once_and_the_old_one_stops),
        cmocka_unit_test(an_offer_times_out_late_at_another_and_on_time_at_a_new_owner),
        cmocka_unit_test(only_the_owner_finds_a_driver_silent_and_counts_from_the_hand_over),
        cmocka_unit_test(every_node_holds_the_driver_of_anothers_trip),
        cmocka_unit_test(an_old_owner_stores_the_route_that_it_has_heard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
