#include "sim/demand.h"

#include "test.h"

static struct demand *generate(uint64_t seed)
{
    return demand_generate(&(struct demand_plan){
        .cities = 20, .drivers = 10000, .rides_per_s = 100, .duration_ms = 100000, .seed = seed});
}

TEST(riders_come_in_order_at_the_rate_and_favour_the_largest_city)
{
    const struct point istanbul = {410150000, 289800000};
    struct demand *demand = generate(1);
    int rides = 0, in_istanbul = 0;
    int64_t last_ms = 0;
    for (struct ride ride; demand_next(demand, &ride); rides++) {
        assert_in_range(ride.at_ms, last_ms, 99999);
        assert_in_range(point_distance_m(ride.pickup, ride.dropoff), 799, 6400);
        in_istanbul += point_distance_m(ride.pickup, istanbul) < 10000;
        last_ms = ride.at_ms;
    }
    assert_in_range(rides, 9600, 10400);
    assert_in_range(in_istanbul, 1150, 1500); /* An even share would be 500. */
    demand_free(demand);
}

static struct ride first_ride(uint64_t seed)
{
    struct demand *demand = generate(seed);
    struct ride ride;
    assert_true(demand_next(demand, &ride));
    demand_free(demand);
    return ride;
}

TEST(the_seed_decides)
{
    assert_int_equal(first_ride(7).pickup.lat_e7, first_ride(7).pickup.lat_e7);
    assert_int_not_equal(first_ride(7).pickup.lat_e7, first_ride(8).pickup.lat_e7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(riders_come_in_order_at_the_rate_and_favour_the_largest_city),
        cmocka_unit_test(the_seed_decides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
