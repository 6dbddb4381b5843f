/* One dispatcher on a store that works. */
#include "world.h"

static enum err step(struct world *world, size_t trip, enum trip_event event, int driver)
{
    struct answer answer;
    world_step(world, 0, trip, event, driver, &answer);
    world_run(world, 0, 0, NULL);
    assert_true(answer.is_given);
    return answer.err;
}

TEST(a_lone_request_waits_for_nothing_and_usual_offers_read_nothing)
{
    struct world *world = world_new(1);
    world_add_driver(world, 0);
    for (size_t trip = 0; trip < 3; trip++) {
        world_book(world, 0, 100);
        world_run(world, 0, 0, NULL);
        for (enum trip_event event = ON_ACCEPT; event <= ON_COMPLETE; event++)
            assert_int_equal(step(world, trip, event, 0), OK);
    }
    assert_int_equal(world->claims[0].ref, 3);
    assert_int_equal(world->nodes[0].reads, 0);
    world_free(world);
}

TEST(riders_who_wait_together_are_solved_together)
{
    struct world *world = world_new(1);
    world_book(world, 0, 1100);
    world_book(world, 0, 2100);
    world_run(world, 0, 1000, NULL);
    world_add_driver(world, 2000); /* The nearest to both. */
    world_add_driver(world, 0);
    world_run(world, 0, 1000, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d1");
    assert_string_equal(world_story(world, 1), "booked offered:d0");
    world_free(world);
}

/* The story of a rider who waits 200 m further off than one who comes just before the only car. */
static const char *story_after_waiting(struct world *world, int64_t ms)
{
    world_book(world, 0, 300);
    world_run(world, 0, ms, NULL);
    world_book(world, 0, 100);
    world_run(world, 0, 1, NULL);
    world_add_driver(world, 0);
    world_run(world, 0, 1000, NULL);
    return world_story(world, 0);
}

TEST(a_long_wait_outweighs_a_nearer_newcomer_and_a_short_one_does_not)
{
    struct world *brief = world_new(1), *lasting = world_new(1);
    assert_string_equal(story_after_waiting(brief, 5000), "booked");
    assert_string_equal(story_after_waiting(lasting, 200000), "booked offered:d0");
    world_free(brief);
    world_free(lasting);
}

TEST(a_crowd_at_one_gate_gets_the_nearest_drivers_in_one_round)
{
    struct world *world = world_new(1);
    for (size_t i = 0; i < 150; i++)
        world_add_driver(world, 10.0 * (double)i);
    for (size_t i = 0; i < 100; i++)
        world_book(world, 0, 0);
    world_run(world, 0, 0, NULL);
    assert_int_equal(world->nodes[0].rounds, 1);
    for (size_t i = 0; i < 150; i++)
        assert_int_equal(world->claims[i].ref, i < 100);
    world_free(world);
}

TEST(a_decline_is_final_and_a_time_out_puts_the_driver_last)
{
    struct world *world = world_new(1);
    world_add_driver(world, 0);
    world_add_driver(world, 500);
    world_book(world, 0, 100);
    world_run(world, 0, OFFER_MS, NULL);
    assert_int_equal(step(world, 0, ON_DECLINE, 1), OK);
    assert_int_equal(step(world, 0, ON_DECLINE, 0), OK);
    world_run(world, 0, SEARCH_MS, NULL);
    assert_string_equal(world_story(world, 0), "booked offered:d0 offer_timeout:d0 offered:d1 "
                                               "declined:d1 offered:d0 declined:d0 no_driver");
    world_free(world);
}

TEST(many_declines_do_not_hide_the_next_driver)
{
    struct world *world = world_new(1);
    for (size_t i = 0; i < 30; i++)
        world_add_driver(world, 10.0 * (double)i);
    world_book(world, 0, 0);
    world_run(world, 0, 0, NULL);
    for (int driver = 0; driver < 29; driver++)
        assert_int_equal(step(world, 0, ON_DECLINE, driver), OK);
    assert_int_equal(step(world, 0, ON_ACCEPT, 29), OK);
    world_free(world);
}

TEST(pings_put_off_the_silent_time_out)
{
    struct world *world = world_new(1);
    world_add_driver(world, 0);
    world_add_driver(world, 500);
    world_book(world, 0, 100);
    world_run(world, 0, 0, NULL);
    assert_int_equal(step(world, 0, ON_ACCEPT, 0), OK);
    for (int i = 0; i < 5; i++) {
        world_run(world, 0, SILENT_MS - 1, NULL);
        world_tell(world, 0, &(struct input){.kind = INPUT_MOVED, .moved.driver = SLICE("d0")});
    }
    assert_string_equal(world_story(world, 0), "booked offered:d0 accepted:d0");
    world_run(world, 0, SILENT_MS, NULL); /* By now the first search time-out is long past. */
    assert_string_equal(world_story(world, 0),
                        "booked offered:d0 accepted:d0 driver_silent:d0 offered:d1");
    world_free(world);
}

TEST(of_an_accept_and_a_time_out_that_race_one_wins)
{
    struct world *world = world_new(1);
    world_add_driver(world, 0);
    world_book(world, 0, 100);
    world_run(world, 0, 0, NULL);
    world_show(world, 1, 0);
    world_run(world, 1, OFFER_MS, "claim");
    assert_int_equal(step(world, 0, ON_ACCEPT, 0), ERR_CONFLICT);
    world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_request_waits_for_nothing_and_usual_offers_read_nothing),
        cmocka_unit_test(riders_who_wait_together_are_solved_together),
        cmocka_unit_test(a_long_wait_outweighs_a_nearer_newcomer_and_a_short_one_does_not),
        cmocka_unit_test(a_crowd_at_one_gate_gets_the_nearest_drivers_in_one_round),
        cmocka_unit_test(a_decline_is_final_and_a_time_out_puts_the_driver_last),
        cmocka_unit_test(many_declines_do_not_hide_the_next_driver),
        cmocka_unit_test(pings_put_off_the_silent_time_out),
        cmocka_unit_test(of_an_accept_and_a_time_out_that_race_one_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
