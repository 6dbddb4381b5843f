/* Each test stages the race in which one plausible shortcut would book a driver twice. */
#include "world.h"

enum { A, B };

/* A has claimed d0 for trip 0, and stalls just before its offer. */
static struct world *with_stalled_offer(void)
{
    struct world *world = world_new(1);
    world_add_driver(world, 0);
    world_book(world, A, 100);
    world_run(world, A, 0, "status");
    assert_int_equal(world->claims[0].ref, 1);
    return world;
}

/* As above, after an earlier offer to d0 has timed out. */
static struct world *with_stalled_second_offer(bool b_knows_booking)
{
    struct world *world = world_new(1);
    world_add_driver(world, 0);
    world_book(world, A, 100);
    if (b_knows_booking)
        world_show(world, B, 0);
    world_run(world, A, 0, NULL);
    world_run(world, A, OFFER_MS, "claim");
    world_run(world, A, 0, "status");
    assert_string_equal(world_story(world, 0), "booked offered:d0 offer_timeout:d0");
    assert_int_equal(world->claims[0].ref, 2);
    return world;
}

TEST(a_pending_claim_is_fenced_before_the_driver_is_claimed_again)
{
    struct world *world = with_stalled_offer();
    world_book(world, B, 100);
    world_run(world, B, 1000, NULL);
    assert_string_equal(world_story(world, 0), "booked fenced");
    assert_string_equal(world_story(world, 1), "booked offered:d0");
    world_free(world);
}

TEST(a_lost_fence_proves_nothing)
{
    struct world *world = with_stalled_offer();
    world_book(world, B, 100);
    world_run(world, B, 1000, "status");
    world_run(world, A, 0, NULL);
    world_run(world, B, 1000, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d0");
    assert_string_equal(world_story(world, 1), "booked");
    world_free(world);
}

TEST(a_lost_offer_is_not_tried_at_the_next_ref)
{
    struct world *world = with_stalled_offer();
    world_book(world, B, 100);
    world_run(world, B, 1000, NULL);
    world_run(world, A, 1000, NULL);
    assert_string_equal(world_story(world, 0), "booked fenced");
    world_free(world);
}

TEST(even_a_claim_for_the_same_trip_is_seen_closed_first)
{
    struct world *world = with_stalled_second_offer(false);
    world_show(world, B, 0);
    world_run(world, B, 1000, NULL);
    world_run(world, A, 0, NULL);
    assert_string_equal(world_story(world, 0),
                        "booked offered:d0 offer_timeout:d0 fenced offered:d0");
    assert_int_equal(world->claims[0].ref, 3);
    world_free(world);
}

TEST(a_fence_is_built_from_the_stored_cell_and_not_from_memory)
{
    struct world *world = with_stalled_second_offer(true);
    world_book(world, B, 0); /* Nearer, so B leaves trip 0 alone and remembers it at ref 1. */
    world_run(world, B, 1000, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d0 offer_timeout:d0 fenced");
    assert_int_equal(world->trips[0].status.offers, 1);
    assert_string_equal(world_story(world, 1), "booked offered:d0");
    world_free(world);
}

TEST(the_loser_of_two_identical_claims_keeps_the_driver_busy)
{
    struct world *world = with_stalled_offer();
    world_show(world, B, 0);
    world->now_ms++;
    world_run(world, B, 0, "status");
    world_run(world, A, 0, NULL);
    world_book(world, B, 100);
    world_run(world, B, 1000, NULL);
    assert_true(world->nodes[B].is_held[0]);
    assert_int_equal(world->nodes[B].notes[0], 0);
    assert_string_equal(world_story(world, 0), "booked offered:d0");
    assert_string_equal(world_story(world, 1), "booked");
    world_free(world);
}

TEST(an_unknown_outcome_is_settled_by_the_identical_append)
{
    struct world *world = with_stalled_offer();
    struct slice first = world->operations.items[0].action.store.body;
    world_fail(world, 0);
    world_run(world, A, 1000, "status");
    assert_true(world->nodes[A].is_held[0]);
    assert_slice(world->operations.items[1].action.store.body, first);
    world_advance(world, 0); /* The first one commits after all. */
    world_run(world, A, 1000, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d0");
    assert_int_equal(world->nodes[A].reads, 0);
    world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pending_claim_is_fenced_before_the_driver_is_claimed_again),
        cmocka_unit_test(a_lost_fence_proves_nothing),
        cmocka_unit_test(a_lost_offer_is_not_tried_at_the_next_ref),
        cmocka_unit_test(even_a_claim_for_the_same_trip_is_seen_closed_first),
        cmocka_unit_test(a_fence_is_built_from_the_stored_cell_and_not_from_memory),
        cmocka_unit_test(the_loser_of_two_identical_claims_keeps_the_driver_busy),
        cmocka_unit_test(an_unknown_outcome_is_settled_by_the_identical_append),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
