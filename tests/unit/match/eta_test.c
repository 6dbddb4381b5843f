#include "match/eta.h"

#include <math.h>

#include "base/rng.h"
#include "test.h"

static const struct eta_model model = {.speed_mps = 10, .detour = 1.5};

/* For a pickup that lies `to_deg` from a driver beside the antimeridian. */
static uint32_t eta_of(double distance_m, double to_deg, double bearing_deg, double speed_mps)
{
    struct point from = {600000000, 1799990000};
    struct eta_leg leg = {from, point_travel(from, to_deg, distance_m), (float)distance_m,
                          (float)bearing_deg, (float)speed_mps};
    uint32_t eta_ms;
    eta_estimate(&model, &leg, &eta_ms, 1);
    return eta_ms;
}

TEST(with_no_motion_known_it_is_the_detour_at_the_citys_speed)
{
    assert_int_equal(eta_of(1000, 0, -1, -1), 150000);
    assert_int_equal(eta_of(0, 0, 180, 20), 0);
}

TEST(the_drivers_speed_counts_only_for_the_first_stretch)
{
    assert_int_equal(eta_of(1000, 0, -1, 0), 165000);
    assert_int_equal(eta_of(1000, 0, -1, 20), 145000);
    assert_int_equal(eta_of(2000, 0, -1, 20), 295000);
}

TEST(heading_away_costs_a_turn_in_every_direction)
{
    for (int to_deg = 0; to_deg < 360; to_deg += 15) {
        assert_in_range(eta_of(1000, to_deg, to_deg, 10), 150000, 150010);
        assert_in_range(eta_of(1000, to_deg, (to_deg + 90) % 360, 10), 164990, 165010);
        assert_in_range(eta_of(1000, to_deg, (to_deg + 180) % 360, 10), 179990, 180000);
    }
}

TEST(bearing_counts_only_when_moving)
{
    assert_int_equal(eta_of(1000, 0, 180, 0), eta_of(1000, 0, 0, 0));
    assert_int_equal(eta_of(1000, 0, 180, -1), eta_of(1000, 0, 0, -1));
}

TEST(the_reach_is_a_true_bound_that_the_fastest_driver_meets)
{
    struct rng rng = {1};
    for (int i = 0; i < 20000; i++) {
        double distance_m = pow(10, rng_between(&rng, -1, 5));
        uint32_t eta_ms =
            eta_of(distance_m, 0, rng_between(&rng, -90, 360), rng_between(&rng, -20, 100));
        assert_true(distance_m <= eta_reach_m(&model, eta_ms));
        assert_true(eta_reach_m(&model, eta_of(distance_m, 0, 0, 100)) < distance_m + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_motion_known_it_is_the_detour_at_the_citys_speed),
        cmocka_unit_test(the_drivers_speed_counts_only_for_the_first_stretch),
        cmocka_unit_test(heading_away_costs_a_turn_in_every_direction),
        cmocka_unit_test(bearing_counts_only_when_moving),
        cmocka_unit_test(the_reach_is_a_true_bound_that_the_fastest_driver_meets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
