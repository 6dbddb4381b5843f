#include "node/governor.h"

#include "base/rng.h"
#include "test.h"

enum { LIMIT_MS = 200, ONSET_MS = 1000, LOOK_MS = 20 };

static unsigned shed_of(struct governor *governor, enum urgency urgency, unsigned calls)
{
    unsigned shed = 0;
    while (calls-- > 0)
        shed += !governor_admits(governor, urgency);
    return shed;
}

/* The delays stand for `ms`, while `calls` come between one look and the next. */
static void endure(struct governor *governor, struct delays delays, int64_t ms,
                   enum urgency urgency, unsigned calls)
{
    for (; ms > 0; ms -= LOOK_MS) {
        shed_of(governor, urgency, calls);
        governor_look(governor, LOOK_MS, delays);
    }
}

static struct governor overloaded(void)
{
    struct governor governor = {.limit_ms = LIMIT_MS};
    endure(&governor, (struct delays){.commit_ms = ONSET_MS}, 1000, URGENCY_BOOKING, 200);
    assert_true(governor.is_shedding);
    return governor;
}

TEST(any_rate_is_taken_while_the_delay_is_short)
{
    struct governor governor = {.limit_ms = LIMIT_MS};
    struct delays almost = {LIMIT_MS - 1, ONSET_MS - 1, ONSET_MS - 1, ONSET_MS - 1};
    endure(&governor, almost, 10000, URGENCY_BOOKING, 10000);
    assert_false(governor.is_shedding);
}

TEST(stalls_of_the_whole_process_shed_nothing)
{
    struct governor governor = {.limit_ms = LIMIT_MS};
    for (int stall = 0; stall < 10; stall++) {
        shed_of(&governor, URGENCY_BOOKING, 50000);
        governor_look(&governor, 60000, (struct delays){60000, 60000, 60000, 60000});
        assert_int_equal(shed_of(&governor, URGENCY_SEARCH, 1000), 0);
        endure(&governor, (struct delays){0}, 300, URGENCY_BOOKING, 100);
    }
}

TEST(a_slow_machine_serves_each_crowd_whole)
{
    struct governor governor = {.limit_ms = LIMIT_MS};
    for (int crowd = 0; crowd < 10; crowd++) {
        endure(&governor, (struct delays){900, 900, 900, 900}, 20000, URGENCY_BOOKING, 5);
        assert_false(governor.is_shedding);
        endure(&governor, (struct delays){0}, 1000, URGENCY_BOOKING, 5);
    }
}

TEST(searches_and_pings_are_to_blame_only_for_a_late_loop)
{
    const enum urgency urgencies[] = {URGENCY_SEARCH, URGENCY_PING};
    for (size_t i = 0; i < ARRAY_LEN(urgencies); i++) {
        struct governor governor = {.limit_ms = LIMIT_MS};
        endure(&governor, (struct delays){.commit_ms = 5000}, 5000, urgencies[i], 1000);
        assert_false(governor.is_shedding);
        endure(&governor, (struct delays){.loop_ms = LIMIT_MS}, 200, urgencies[i], 1000);
        assert_true(governor.is_shedding);
    }
}

TEST(an_urgency_is_touched_only_when_all_below_it_is_shed)
{
    struct governor governor = overloaded();
    endure(&governor, (struct delays){.commit_ms = LIMIT_MS / 4}, 200, URGENCY_BOOKING, 0);
    unsigned last[URGENCY_COUNT] = {0};
    for (int64_t delay_ms = 0; delay_ms <= 6000; delay_ms += 10) {
        governor_look(&governor, LOOK_MS, (struct delays){.commit_ms = delay_ms});
        for (enum urgency urgency = 0; urgency < URGENCY_COUNT; urgency++) {
            unsigned shed = shed_of(&governor, urgency, 50);
            assert_true(shed >= last[urgency]);
            assert_true(shed == 0 || urgency == URGENCY_SEARCH || last[urgency - 1] == 50);
            last[urgency] = shed;
        }
    }
    assert_int_equal(last[URGENCY_TRIP], 50);
    assert_int_equal(last[URGENCY_PING] + last[URGENCY_VITAL], 0);
}

TEST(short_queues_let_in_no_flood_and_no_search_beside_it)
{
    struct governor governor = overloaded();
    endure(&governor, (struct delays){.commit_ms = 5000}, 60000, URGENCY_BOOKING, 1000);
    for (int look = 0; look < 3000 / LOOK_MS; look++) {
        governor_look(&governor, LOOK_MS, (struct delays){0});
        assert_in_range(shed_of(&governor, URGENCY_BOOKING, 1000), 950, 999);
        assert_int_equal(shed_of(&governor, URGENCY_SEARCH, 10), 10);
    }
    endure(&governor, (struct delays){0}, 15000, URGENCY_BOOKING, 1000);
    assert_false(governor.is_shedding);
}

TEST(steps_are_not_shed_for_queues_that_they_do_not_join)
{
    struct governor governor = overloaded();
    governor_look(&governor, LOOK_MS, (struct delays){.feed_ms = 60000, .match_ms = 60000});
    assert_int_equal(shed_of(&governor, URGENCY_BOOKING, 10), 10);
    assert_int_equal(shed_of(&governor, URGENCY_TRIP, 10), 0);
}

TEST(a_long_turn_sheds_before_it_has_ended)
{
    struct governor governor = overloaded();
    governor_look(&governor, LOOK_MS, (struct delays){0});
    assert_int_equal(shed_of(&governor, URGENCY_SEARCH, 10), 0);
    governor_note_turn(&governor, LIMIT_MS / 2);
    assert_int_equal(shed_of(&governor, URGENCY_SEARCH, 10), 10);
}

TEST(drivers_slow_down_within_their_freshness)
{
    struct governor governor = overloaded();
    struct governor at_ease = {.limit_ms = LIMIT_MS};
    assert_int_equal(governor_ping_seconds(&at_ease, 10000), 4);
    assert_int_equal(governor_ping_seconds(&governor, 10000), 7);
    for (int64_t ttl_ms = 1500; ttl_ms < 100000; ttl_ms += 100)
        assert_in_range(governor_ping_seconds(&governor, ttl_ms),
                        governor_ping_seconds(&at_ease, ttl_ms), ttl_ms * 7 / 10000);
}

/* One queue that does a millisecond of work each millisecond. As with a trip's cells, half of the
 * work comes with the booking, and the rest comes back a second later as steps. */
struct model {
    struct governor governor;
    struct rng rng;
    int64_t booking_us, queued_us, idle_us;
    unsigned booked[1000 / LOOK_MS];
    unsigned shed_steps;
};

static void run_model(struct model *model, double load, int seconds)
{
    double bookings_per_look = load * LOOK_MS * 1000 / (double)(2 * model->booking_us);
    for (int second = 0; second < seconds; second++) {
        for (size_t look = 0; look < ARRAY_LEN(model->booked); look++) {
            unsigned steps = model->booked[look];
            unsigned asked = (unsigned)(bookings_per_look * rng_between(&model->rng, 0.5, 1.5));
            model->shed_steps += shed_of(&model->governor, URGENCY_TRIP, steps);
            model->booked[look] = asked - shed_of(&model->governor, URGENCY_BOOKING, asked);
            model->queued_us += (model->booked[look] + steps) * model->booking_us;
            int64_t worked_us = MIN(model->queued_us, INT64_C(1000) * LOOK_MS);
            model->queued_us -= worked_us;
            model->idle_us += INT64_C(1000) * LOOK_MS - worked_us;
            governor_look(&model->governor, LOOK_MS,
                          (struct delays){.commit_ms = model->queued_us / 1000});
        }
    }
}

TEST(at_three_times_capacity_it_stays_busy_and_then_recovers)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct model model = {.governor.limit_ms = LIMIT_MS, .rng = {seed}};
        model.booking_us = 50 + rng_below(&model.rng, 200);
        run_model(&model, 0.9, 10);
        assert_false(model.governor.is_shedding);
        run_model(&model, 3, 10);
        model.idle_us = model.shed_steps = 0;
        run_model(&model, 3, 30);
        assert_in_range(model.idle_us, 0, 30 * 1000000 / 5);
        assert_int_equal(model.shed_steps, 0);
        run_model(&model, 0, 2);
        assert_int_equal(model.queued_us, 0);
        run_model(&model, 0.5, 2);
        assert_false(model.governor.is_shedding);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_rate_is_taken_while_the_delay_is_short),
        cmocka_unit_test(stalls_of_the_whole_process_shed_nothing),
        cmocka_unit_test(a_slow_machine_serves_each_crowd_whole),
        cmocka_unit_test(searches_and_pings_are_to_blame_only_for_a_late_loop),
        cmocka_unit_test(an_urgency_is_touched_only_when_all_below_it_is_shed),
        cmocka_unit_test(short_queues_let_in_no_flood_and_no_search_beside_it),
        cmocka_unit_test(steps_are_not_shed_for_queues_that_they_do_not_join),
        cmocka_unit_test(a_long_turn_sheds_before_it_has_ended),
        cmocka_unit_test(drivers_slow_down_within_their_freshness),
        cmocka_unit_test(at_three_times_capacity_it_stays_busy_and_then_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
