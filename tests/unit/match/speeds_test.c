#include "match/speeds.h"

#include <math.h>
#include <stdio.h>

#include "base/rng.h"
#include "test.h"

enum { PING_MS = 4000, MINUTE_MS = 60000 };

#define START_MS INT64_C(1800000000000)

static const struct eta_model usual = {.speed_mps = 8, .detour = 1.3};
static const struct point town = {481400000, 115800000};

/* Cars that go round a ring road of 1 km radius, or as much of it as they have time for. */
struct traffic {
    struct point center;
    int cars, minutes;
    double mps;
    int moving_s, standing_s; /* In turn. */
    double scatter_m;
    double bad_share, bad_m;
};

static int64_t drive(struct speeds *speeds, int64_t start_ms, struct traffic traffic)
{
    struct rng rng = {1};
    int64_t end_ms = start_ms + (int64_t)traffic.minutes * MINUTE_MS;
    for (int64_t now_ms = start_ms; now_ms < end_ms; now_ms += PING_MS) {
        for (int car = 0; car < traffic.cars; car++) {
            int seconds = (int)((now_ms - start_ms) / 1000) + 37 * car;
            int cycle = traffic.moving_s + traffic.standing_s;
            int moved_s = cycle == 0 ? seconds
                                     : seconds / cycle * traffic.moving_s +
                                           MIN(seconds % cycle, traffic.moving_s);
            double turn_deg = fmod(car * 50 + moved_s * traffic.mps / 1000 * 180 / M_PI, 360);
            bool is_bad = rng_between(&rng, 0, 1) < traffic.bad_share;
            struct point at = point_travel(
                point_travel(traffic.center, turn_deg, 1000), rng_between(&rng, 0, 360),
                rng_between(&rng, 0, is_bad ? traffic.bad_m : traffic.scatter_m));
            char id[32];
            snprintf(id, sizeof id, "%d-%d", traffic.center.lat_e7, car);
            struct stretch stretch;
            if (speeds_follow(speeds, slice_of(id), at, now_ms, &stretch))
                speeds_learn(speeds, &stretch);
        }
    }
    return end_ms;
}

static void assert_speed(const struct speeds *speeds, struct point at, int64_t now_ms, double mps,
                         double tolerance)
{
    double got = speeds_model(speeds, at, now_ms).speed_mps;
    if (fabs(got - mps) > tolerance * mps)
        fail_msg("%.2f m/s: expected %.2f", got, mps);
}

static void assert_learns(struct traffic traffic, double mps, double tolerance)
{
    struct speeds *speeds = speeds_new(&usual, 1);
    traffic.center = town;
    assert_speed(speeds, town, drive(speeds, START_MS, traffic), mps, tolerance);
    speeds_free(speeds);
}

TEST(it_learns_slow_and_fast_traffic_through_scattered_fixes)
{
    assert_learns((struct traffic){.cars = 20, .minutes = 10, .mps = 3, .scatter_m = 15}, 3, 0.05);
    assert_learns((struct traffic){.cars = 20, .minutes = 10, .mps = 25, .scatter_m = 15}, 25,
                  0.05);
}

TEST(red_lights_count_and_parking_does_not)
{
    struct traffic traffic = {.cars = 50, .minutes = 30, .mps = 12, .scatter_m = 10};
    traffic.moving_s = traffic.standing_s = 45;
    assert_learns(traffic, 6, 0.1);
    traffic.moving_s = traffic.standing_s = 900;
    assert_learns(traffic, 12, 0.15);
    assert_learns((struct traffic){.cars = 50, .minutes = 30, .scatter_m = 20}, usual.speed_mps, 0);
}

TEST(one_bad_fix_in_twenty_hardly_counts)
{
    struct traffic traffic = {.cars = 50, .minutes = 20, .mps = 4, .bad_share = 0.05};
    for (int bad_m = 100; bad_m <= 2000; bad_m *= 2) {
        traffic.bad_m = bad_m;
        assert_learns(traffic, 4, 0.12);
    }
}

TEST(a_fleet_too_large_to_follow_is_sampled)
{
    assert_learns((struct traffic){.cars = 80000, .minutes = 1, .mps = 5}, 5, 0.02);
}

TEST(each_place_has_its_own_speed_and_lends_it_to_its_area)
{
    struct speeds *speeds = speeds_new(&usual, 1);
    struct point suburb = point_travel(town, 180, 7000);
    drive(speeds, START_MS, (struct traffic){town, .cars = 100, .minutes = 2, .mps = 3});
    int64_t now_ms =
        drive(speeds, START_MS, (struct traffic){suburb, .cars = 100, .minutes = 2, .mps = 7});
    assert_speed(speeds, town, now_ms, 3, 0.05);
    assert_speed(speeds, suburb, now_ms, 7, 0.05);
    assert_speed(speeds, point_travel(town, 270, 8000), now_ms, 5, 0.05);
    assert_speed(speeds, point_travel(town, 0, 100000), now_ms, usual.speed_mps, 0);

    struct eta_leg legs[] = {{town, town, 1000, -1, -1}, {town, suburb, 1000, -1, -1}};
    uint32_t eta_ms[2];
    speeds_estimate(speeds, now_ms, legs, eta_ms, 2);
    assert_in_range(eta_ms[0], 1300000 / 3.15, 1300000 / 2.85);
    assert_in_range(eta_ms[1], 1300000 / 7.35, 1300000 / 6.65);
    speeds_free(speeds);
}

TEST(a_jam_is_forgotten)
{
    struct speeds *speeds = speeds_new(&usual, 1);
    struct traffic traffic = {town, .cars = 20, .minutes = 60, .mps = 0.5};
    int64_t now_ms = drive(speeds, START_MS, traffic);
    assert_speed(speeds, town, now_ms, 1.5, 0);
    assert_speed(speeds, town, now_ms + INT64_C(180) * MINUTE_MS, usual.speed_mps, 0.01);
    traffic.mps = 12;
    assert_speed(speeds, town, drive(speeds, now_ms, traffic), 12, 0.05);
    speeds_free(speeds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_learns_slow_and_fast_traffic_through_scattered_fixes),
        cmocka_unit_test(red_lights_count_and_parking_does_not),
        cmocka_unit_test(one_bad_fix_in_twenty_hardly_counts),
        cmocka_unit_test(a_fleet_too_large_to_follow_is_sampled),
        cmocka_unit_test(each_place_has_its_own_speed_and_lends_it_to_its_area),
        cmocka_unit_test(a_jam_is_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
