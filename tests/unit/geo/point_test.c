#include "geo/point.h"

#include <math.h>

#include "base/rng.h"
#include "geo/hex.h"
#include "test.h"

static struct point point_at(double lat_deg, double lng_deg)
{
    struct point point;
    assert_int_equal(point_from_degrees(lat_deg, lng_deg, &point, NULL), OK);
    return point;
}

/* The textbook formula, by libm and in long double. */
static double haversine_m(struct point a, struct point b)
{
    const long double per_e7 = M_PIl / 180e7L;
    long double north = sinl(((long double)b.lat_e7 - a.lat_e7) * per_e7 / 2);
    long double east = sinl(((long double)b.lng_e7 - a.lng_e7) * per_e7 / 2);
    long double cosines = cosl(a.lat_e7 * per_e7) * cosl(b.lat_e7 * per_e7);
    return (double)(2 * EARTH_RADIUS_M * asinl(sqrtl(north * north + cosines * east * east)));
}

TEST(degrees_round_to_the_nearest_unit)
{
    struct point point = point_at(-41.01234567, 179.99999996);
    assert_int_equal(point.lat_e7, -410123457);
    assert_int_equal(point.lng_e7, 1800000000);
}

TEST(a_refusal_names_the_coordinate)
{
    const double bad[] = {180.0000001, -181, NAN, INFINITY};
    struct point point;
    struct diag diag;
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        assert_int_equal(point_from_degrees(bad[i] / 2, 1, &point, &diag), ERR_INVALID);
        assert_non_null(strstr(diag.text, "latitude"));
        assert_int_equal(point_from_degrees(1, bad[i], &point, &diag), ERR_INVALID);
        assert_non_null(strstr(diag.text, "longitude"));
    }
}

TEST(distance_bearing_and_travel_agree_at_every_scale)
{
    struct rng rng = {1};
    for (int i = 0; i < 20000; i++) {
        double lat_deg = 90 - pow(10, rng_between(&rng, -4, 2.25));
        struct point from = point_at(i % 2 == 0 ? lat_deg : -lat_deg, rng_between(&rng, -180, 180));
        double distance_m = pow(10, rng_between(&rng, 0, 7.25));
        struct point to = point_travel(from, rng_between(&rng, 0, 360), distance_m);

        double got_m = point_distance_m(from, to);
        assert_true(fabs(got_m - haversine_m(from, to)) < 1e-7 + got_m * 1e-13);
        assert_true(fabs(got_m - distance_m) < 0.01);
        assert_true(got_m == point_distance_m(to, from));
        double bearing_deg = point_bearing_deg(from, to);
        assert_true(bearing_deg >= 0 && bearing_deg < 360);
        assert_true(point_distance_m(point_travel(from, bearing_deg, got_m), to) < 0.02);
    }
}

TEST(one_place_under_two_names_is_no_distance_apart)
{
    assert_true(point_distance_m(point_at(90, 10), point_at(90, -130)) == 0);
    assert_true(point_distance_m(point_at(12, 180), point_at(12, -180)) == 0);
}

TEST(antipodes_are_half_a_turn_apart)
{
    double distance_m = point_distance_m(point_at(33, 20), point_at(-33, -160));
    assert_true(fabs(distance_m - M_PI * EARTH_RADIUS_M) < 1);
}

TEST(a_point_lies_in_its_h3_hexagon)
{
    assert_int_equal(hex_of(point_at(37.789172, -122.401449)).index, 0x88283082a3fffff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(degrees_round_to_the_nearest_unit),
        cmocka_unit_test(a_refusal_names_the_coordinate),
        cmocka_unit_test(distance_bearing_and_travel_agree_at_every_scale),
        cmocka_unit_test(one_place_under_two_names_is_no_distance_apart),
        cmocka_unit_test(antipodes_are_half_a_turn_apart),
        cmocka_unit_test(a_point_lies_in_its_h3_hexagon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
