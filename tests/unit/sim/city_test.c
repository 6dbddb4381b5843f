#include "sim/city.h"

#include "test.h"

static const struct point fiji = {-168000000, 1799990000}; /* 100 m from the antimeridian. */

/* Everyone lives at `fiji`, and traffic does 10 m/s. */
static struct city *city_of(uint32_t drivers, double speedup, double cruise_mps)
{
    struct ride ride = {.pickup = fiji};
    struct trip_file file = {.rides = {&ride, 1, 1}, .speed_mps = 10};
    struct demand *demand = demand_replay(&file);
    struct city *city = city_new(&(struct city_options){drivers, speedup, cruise_mps, 1}, demand);
    demand_free(demand);
    return city;
}

TEST(a_drive_arrives_once_and_on_time)
{
    struct city *city = city_of(1, 10, 0);
    struct point goal = point_travel(fiji, 90, 5000);
    assert_int_equal(city_drive(city, 0, goal, 600000, 1000), 61000);

    struct city_news news;
    assert_false(city_take_news(city, 13000, &news));
    struct fix fix = city_locate(city, 0, 13000);
    assert_float_equal(point_distance_m(fiji, fix.at), 1000, 1);
    assert_float_equal(fix.speed_mps, 5000.0 / 600, 0.01);

    while (city_take_news(city, 60999, &news))
        assert_false(news.arrived);
    assert_true(city_take_news(city, 61000, &news) && news.arrived);
    assert_memory_equal(&news.fix.at, &goal, sizeof goal);
    assert_false(city_take_news(city, 10000000, &news));
    city_free(city);
}

TEST(idle_drivers_keep_moving_and_stay_near)
{
    struct city *city = city_of(1, 100, 10);
    struct point last = city_locate(city, 0, 0).at;
    for (int64_t now_ms = 4000; now_ms < 40000000; now_ms += 4000) {
        struct point at = city_locate(city, 0, now_ms).at;
        assert_memory_not_equal(&at, &last, sizeof at);
        assert_true(point_distance_m(last, at) < 41);
        assert_true(point_distance_m(fiji, at) < 600);
        last = at;
    }
    city_free(city);
}

TEST(a_stranded_driver_waits_and_then_goes_home)
{
    struct city *city = city_of(1, 1, 0);
    struct city_news news = {0};
    int64_t arrival_ms = city_drive(city, 0, point_travel(fiji, 0, 20000), 0, 0);
    while (!news.arrived)
        assert_true(city_take_news(city, arrival_ms, &news));
    city_release(city, 0, arrival_ms);

    assert_false(city_take_news(city, arrival_ms + 600000, &news));
    while (city_take_news(city, 3 * arrival_ms, &news))
        assert_false(news.arrived);
    assert_memory_equal(&news.fix.at, &fiji, sizeof fiji);
    city_free(city);
}

/* The server would refuse a longer jump, or ignore an older fix. */
TEST(news_never_jumps_whatever_the_orders_and_the_speedup)
{
    enum { DRIVERS = 20 };
    for (uint64_t speedup = 1; speedup <= 100000; speedup *= 10) {
        struct city *city = city_of(DRIVERS, (double)speedup, 0);
        struct rng rng = {speedup};
        struct city_news last[DRIVERS];
        for (size_t i = 0; i < DRIVERS; i++)
            last[i] = (struct city_news){.fix.at = fiji};

        for (int64_t now_ms = 0, round = 0; round < 20000; round++) {
            now_ms += rng_below(&rng, (uint32_t)(100000 / speedup) + 1);
            uint32_t driver = rng_below(&rng, DRIVERS);
            struct point goal =
                point_travel(fiji, rng_between(&rng, 0, 360), rng_between(&rng, 0, 20000));
            if (rng_below(&rng, 2) == 0)
                city_drive(city, driver, goal, 0, now_ms);
            else
                city_release(city, driver, now_ms);

            for (struct city_news news; city_take_news(city, now_ms, &news);) {
                assert_true(point_distance_m(last[news.driver].fix.at, news.fix.at) <
                            CITY_LEG_MAX_M + 1);
                assert_in_range(news.at_ms, last[news.driver].at_ms, now_ms);
                last[news.driver] = news;
            }
        }
        city_free(city);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drive_arrives_once_and_on_time),
        cmocka_unit_test(idle_drivers_keep_moving_and_stay_near),
        cmocka_unit_test(a_stranded_driver_waits_and_then_goes_home),
        cmocka_unit_test(news_never_jumps_whatever_the_orders_and_the_speedup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
