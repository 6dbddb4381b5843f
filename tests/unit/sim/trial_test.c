#include "sim/trial.h"

#include "test.h"

static const struct trial_plan usual = {
    .drivers = 1,
    .accept_share = 1,
    .follow_share = 1,
    .offer_timeout_ms = 10000,
    .search_timeout_ms = 300000,
    .max_eta_ms = 600000,
    .balance = {.wait_worth = 5, .interval_ms = 60000},
    .seed = 1,
};

static struct point north(double metres)
{
    return point_travel((struct point){400000000, 100000000}, 0, metres);
}

/* One car starts at 0 and takes the first rider to 1,000 m, by 100 s. Empty, it does 10 m/s. */
static struct trial_result run_on_a_line(enum policy policy)
{
    struct ride rides[] = {
        {0, north(0), north(1000), 100000},
        {10000, north(3000), north(3000), 1000},
        {20000, north(1100), north(1500), 50000},
        {30000, north(50000), north(0), 1000}, /* Out of reach. */
    };
    struct trip_file file = {.rides = {rides, 1, 1}, .speed_mps = 10};
    struct demand *demand = demand_replay(&file);
    struct trial_plan plan = usual;
    plan.policy = policy;
    struct trial_result result = trial_run(&plan, demand, rides, ARRAY_LEN(rides));
    demand_free(demand);
    assert_int_equal(result.served, 3);
    assert_int_equal(result.wait_ms[3], WAIT_UNSERVED);
    return result;
}

/* Each of the steps before may have waited for the next whole second. */
#define assert_about_s(ms, seconds) assert_in_range(ms, (seconds) * 1000, ((seconds) + 4) * 1000)

TEST(the_baseline_serves_the_oldest_first)
{
    struct trial_result result = run_on_a_line(POLICY_NEAREST);
    assert_about_s(result.wait_ms[0], 0);
    assert_about_s(result.wait_ms[1], 100 + 200 - 10);
    assert_about_s(result.wait_ms[2], 300 + 1 + 190 - 20);
    assert_float_equal(result.pickup_m, 2000 + 1900, 1);
    assert_float_equal(result.wait_p95_s, result.wait_ms[2] / 1e3, 1e-3);
    assert_float_equal(trial_empty_km_per_trip(&result), 1.3, 1e-3);
    free(result.wait_ms);
}

TEST(hailer_serves_the_near_one_on_the_way)
{
    struct trial_result result = run_on_a_line(POLICY_HAILER);
    assert_about_s(result.wait_ms[2], 100 + 10 - 20);
    assert_about_s(result.wait_ms[1], 110 + 50 + 150 - 10);
    assert_float_equal(result.pickup_m, 100 + 1500, 1);
    free(result.wait_ms);
}

/* Whoever was picked up before two histories part must have waited the same in both. */
TEST(nothing_depends_on_requests_yet_to_come)
{
    enum { RIDES = 400, SHARED = 300 };
    struct ride rides[RIDES];
    struct demand *demand = demand_generate(&(struct demand_plan){1, 200, 0.2, INT32_MAX, 1});
    for (size_t i = 0; i < RIDES; i++)
        assert_true(demand_next(demand, &rides[i]));
    struct trial_plan plan = usual;
    plan.drivers = 200;

    struct trial_result one = trial_run(&plan, demand, rides, RIDES);
    for (size_t i = SHARED; i < RIDES; i++)
        rides[i].pickup = rides[i].dropoff;
    struct trial_result other = trial_run(&plan, demand, rides, RIDES);

    assert_true(one.hints > 100 && one.reposition_m > 0);
    assert_true(one.wait_mean_s != other.wait_mean_s);
    for (size_t i = 0; i < SHARED; i++)
        if (rides[i].at_ms + one.wait_ms[i] < rides[SHARED].at_ms)
            assert_int_equal(one.wait_ms[i], other.wait_ms[i]);
    free(one.wait_ms);
    free(other.wait_ms);
    demand_free(demand);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_baseline_serves_the_oldest_first),
        cmocka_unit_test(hailer_serves_the_near_one_on_the_way),
        cmocka_unit_test(nothing_depends_on_requests_yet_to_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
