#include <math.h>

#include "supply/fleet.h"

static void assert_found(size_t index, const char *id, double distance_m)
{
    assert_slice(fleet.found[index].driver, slice_of(id));
    assert_true(fabs(fleet.found[index].distance_m - distance_m) < 1);
}

TEST(a_driver_near_the_pole_is_found)
{
    PING("a", 85.000193, 0.3515625);
    assert_int_equal(fleet_search(85, -0.153079, 4900, 10), 1);
    assert_found(0, "a", 4891);
}

TEST(the_antimeridian_is_no_border)
{
    PING("west", -16.8, -179.995);
    PING("east", -16.8, 179.995);
    assert_int_equal(fleet_search(-16.8, 179.995, 2000, 10), 2);
    assert_found(1, "west", 1064);
    assert_int_equal(fleet_search(-16.8, -179.995, 2000, 10), 2);
    assert_found(1, "east", 1064);
}

TEST(a_driver_four_small_hexagons_out_is_found)
{
    PING("a", 38.931676, 121.618599);
    assert_int_equal(fleet_search(38.914, 121.615, 2000, 10), 1);
    assert_found(0, "a", 1990);
}

TEST(a_driver_next_door_beats_one_in_the_same_hexagon)
{
    PING("a", 37.769013, -122.416694);
    PING("b", 37.776278, -122.422374);
    assert_int_equal(fleet_search(37.774929, -122.419418, 2000, 1), 1);
    assert_found(0, "b", 300);
}

TEST(all_around_a_pentagon_are_found_once)
{
    static const double places[][2] = {{64.7, 10.536199},      {64.703358, 10.525258},
                                       {64.705484, 10.540292}, {64.696591, 10.525347},
                                       {64.694535, 10.54043},  {64.700031, 10.549668}};
    for (size_t i = 0; i < 6; i++)
        PING(nth_id(i), places[i][0], places[i][1]);
    assert_int_equal(fleet_search(64.7, 10.536199, 700, 10), 6);
    unsigned seen = 0;
    for (size_t i = 0; i < 6; i++)
        seen |= 1U << (fleet.found[i].driver.data[2] - '0');
    assert_int_equal(seen, 0x3F);
}

TEST(busy_drivers_are_left_out_before_the_limit)
{
    for (size_t i = 0; i < 5; i++)
        PING(nth_id(i), 41.0009, 29, .status = i % 3);
    supply_hold(fleet.supply, SLICE("d-0"));
    supply_hold(fleet.supply, SLICE("d-3"));
    PING("free", 41.008094, 29);
    assert_int_equal(fleet_search(41, 29, 2000, 1), 1);
    assert_found(0, "free", 900);
}

TEST(categories_that_share_a_mark_are_told_apart)
{
    for (size_t i = 0; i < 600; i++)
        PING(nth_id(i), 41, 29, .category = slice_of(nth_id(i)));
    struct search search = {point_at(41, 29), 10, SLICE("d-300")};
    assert_int_equal(supply_search(fleet.supply, fleet.now_ms, &search, fleet.found, 10), 1);
    assert_found(0, "d-300", 0);
    search.category = SLICE("nobody's");
    assert_int_equal(supply_search(fleet.supply, fleet.now_ms, &search, fleet.found, 10), 0);
}

TEST(fifty_thousand_at_one_point_come_in_order_of_id)
{
    for (size_t i = 0; i < 50000; i++)
        PING(nth_id(100000 + i * 7919 % 50000), 41, 29);
    for (size_t capacity = 1; capacity <= FOUND_MAX; capacity *= 10) {
        assert_int_equal(fleet_search(41.001, 29, 50000, capacity), capacity);
        for (size_t i = 0; i < capacity; i++)
            assert_found(i, nth_id(100000 + i), 111);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(a_driver_near_the_pole_is_found),
        FLEET_TEST(the_antimeridian_is_no_border),
        FLEET_TEST(a_driver_four_small_hexagons_out_is_found),
        FLEET_TEST(a_driver_next_door_beats_one_in_the_same_hexagon),
        FLEET_TEST(all_around_a_pentagon_are_found_once),
        FLEET_TEST(busy_drivers_are_left_out_before_the_limit),
        FLEET_TEST(categories_that_share_a_mark_are_told_apart),
        FLEET_TEST(fifty_thousand_at_one_point_come_in_order_of_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
