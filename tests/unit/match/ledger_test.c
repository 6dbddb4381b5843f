#include "match/hints/ledger.h"

#include "test.h"

#define DRIVER SLICE("d")

static struct point north(double metres)
{
    return point_travel((struct point){400000000, 100000000}, 0, metres);
}

/* At time 0, for 1,000 m in 100 s. */
static void give(struct ledger *ledger)
{
    ledger_init(ledger, 1);
    ledger_add(ledger, 0, DRIVER, north(0), &(struct hint){north(1000), 1000, 100000, 260000});
}

static bool is_open(struct ledger *ledger, int64_t now_ms, double at_m)
{
    struct point at = north(at_m);
    return ledger_review(ledger, now_ms, DRIVER, &at) == STANCE_OPEN;
}

static bool stands(const struct ledger *ledger, int64_t now_ms)
{
    return ledger_hint_of(ledger, now_ms, DRIVER, &(struct hint){0});
}

TEST(a_driver_on_the_way_counts_at_the_goal_and_is_not_sent_back)
{
    struct ledger ledger;
    give(&ledger);
    struct point at = north(400);
    assert_int_equal(ledger_review(&ledger, 60000, DRIVER, &at), STANCE_ON_THE_WAY);
    assert_int_equal(at.lat_e7, north(1000).lat_e7);
    assert_true(stands(&ledger, 60000));

    assert_true(is_open(&ledger, 120000, 990));
    assert_false(stands(&ledger, 120000));
    assert_true(ledger_turns_back(&ledger, 120000, DRIVER, north(990), north(500)));
    assert_false(ledger_turns_back(&ledger, 120000, DRIVER, north(990), north(1500)));
    assert_false(ledger_turns_back(&ledger, 400000, DRIVER, north(990), north(500)));
    ledger_fini(&ledger);
}

TEST(one_who_ignores_a_hint_is_left_in_peace_even_after_a_trip)
{
    struct ledger ledger;
    give(&ledger);
    assert_false(is_open(&ledger, 30000, 0));
    assert_true(stands(&ledger, 30000));
    assert_false(is_open(&ledger, 60000, 0));
    assert_false(stands(&ledger, 60000));
    ledger_end(&ledger, DRIVER);
    assert_false(is_open(&ledger, 599000, 0));
    assert_true(is_open(&ledger, 600000, 0));
    ledger_fini(&ledger);
}

TEST(a_hint_ends_with_a_trip_or_with_time_and_leaves_nothing)
{
    struct ledger taken, unseen;
    give(&taken);
    ledger_end(&taken, DRIVER);
    assert_int_equal(taken.entries.count, 0);

    give(&unseen);
    assert_false(stands(&unseen, 260000));
    assert_false(ledger_forget(&unseen, 260000));
    assert_true(ledger_forget(&unseen, 3600000));
    assert_int_equal(unseen.entries.count, 0);
    ledger_fini(&taken);
    ledger_fini(&unseen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_driver_on_the_way_counts_at_the_goal_and_is_not_sent_back),
        cmocka_unit_test(one_who_ignores_a_hint_is_left_in_peace_even_after_a_trip),
        cmocka_unit_test(a_hint_ends_with_a_trip_or_with_time_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
