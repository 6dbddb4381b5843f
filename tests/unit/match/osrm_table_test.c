#include "match/osrm_table.h"

#include "base/rng.h"
#include "test.h"

static const struct point a = {525170370, 133888600}, b = {-338688000, -706693000},
                          c = {1000, -1000};

static enum osrm_verdict read_into(uint32_t *eta_ms, float *road_m, const char *reply)
{
    const struct eta_leg legs[] = {
        {.from = a, .to = c}, {.from = b, .to = c}, {.from = b, .to = a}};
    struct osrm_table table;
    struct arena arena = {0};
    osrm_table_init(&table, (struct osrm_legs){legs, eta_ms, road_m, ARRAY_LEN(legs)});
    enum osrm_verdict verdict = osrm_table_read(&table, slice_of(reply), &arena);
    arena_fini(&arena);
    return verdict;
}

TEST(longitude_comes_first_and_each_point_once)
{
    const struct eta_leg legs[] = {{.from = a, .to = c}, {.from = b, .to = c}};
    struct osrm_table table;
    struct buf target = {0};
    osrm_table_init(&table, (struct osrm_legs){legs, .count = ARRAY_LEN(legs)});
    osrm_table_put_target(&table, &target);
    assert_slice(buf_slice(&target),
                 SLICE("/table/v1/driving/13.38886,52.517037;-70.6693,-33.8688;-0.0001,0.0001"
                       "?sources=0;1&destinations=2&generate_hints=false"));
    buf_fini(&target);
}

TEST(tables_take_every_leg_within_their_limits)
{
    enum { LEGS = 3000 };
    static struct eta_leg legs[LEGS];
    static uint32_t eta_ms[LEGS];
    struct rng rng = {1};
    struct buf target = {0};
    for (uint32_t places = 1; places < LEGS; places *= 3) {
        for (size_t i = 0; i < LEGS; i++) {
            legs[i].from = (struct point){-891234567, -1791234567 + (int)rng_below(&rng, places)};
            legs[i].to = (struct point){-881234567, -1791234567 + (int)rng_below(&rng, places)};
        }
        struct osrm_table table;
        for (struct osrm_legs rest = {legs, eta_ms, NULL, LEGS}; rest.count > 0;
             rest = osrm_legs_after(rest, table.legs.count)) {
            osrm_table_init(&table, rest);
            assert_in_range(table.sources.count * table.destinations.count, 1, OSRM_CELLS_MAX);
            assert_in_range(table.legs.count, MIN(rest.count, 100), rest.count);
            target.len = 0;
            osrm_table_put_target(&table, &target);
            assert_true(target.len < 7500);
        }
    }
    buf_fini(&target);
}

TEST(null_is_no_route_and_a_point_far_from_roads_keeps_its_estimate)
{
    uint32_t eta_ms[] = {1, 2, 3};
    float road_m[] = {1, 2, 3};
    assert_int_equal(
        read_into(
            eta_ms, road_m,
            "{\"code\":\"Ok\",\"durations\":[[12.3,0],[null,7]],\"distances\":[[80,0],[null,9]],"
            "\"destinations\":[{\"distance\":4.5},{\"distance\":90000}]}"),
        OSRM_ANSWERED);
    assert_memory_equal(eta_ms, ((uint32_t[]){12300, UINT32_MAX, 3}), sizeof eta_ms);
    assert_memory_equal(road_m, ((float[]){80, 2, 3}), sizeof road_m);
}

TEST(a_reply_that_is_no_table_changes_nothing)
{
    static const struct {
        const char *reply;
        enum osrm_verdict verdict;
    } cases[] = {
        {"{\"code\":\"NoSegment\"}", OSRM_ASK_FOR_LESS},
        {"{\"code\":\"TooBig\"}", OSRM_ASK_FOR_LESS},
        {"{\"code\":\"InvalidUrl\"}", OSRM_UNREADABLE},
        {"", OSRM_UNREADABLE},
        {"<html>", OSRM_UNREADABLE},
        {"{\"code\":\"Ok\",\"durations\":[[1,2]]}", OSRM_UNREADABLE},
        {"{\"code\":\"Ok\",\"durations\":[[1,2],[3]]}", OSRM_UNREADABLE},
        {"{\"code\":\"Ok\",\"durations\":[[-1,0],[\"4\",1e300]]}", OSRM_ANSWERED},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        uint32_t eta_ms[] = {1, 2, 3};
        assert_int_equal(read_into(eta_ms, NULL, cases[i].reply), cases[i].verdict);
        assert_memory_equal(eta_ms, ((uint32_t[]){1, 2, 3}), sizeof eta_ms);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(longitude_comes_first_and_each_point_once),
        cmocka_unit_test(tables_take_every_leg_within_their_limits),
        cmocka_unit_test(null_is_no_route_and_a_point_far_from_roads_keeps_its_estimate),
        cmocka_unit_test(a_reply_that_is_no_table_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
