#include "match/heat.h"

#include <math.h>

#include "test.h"

static const struct hex here = {1}, there = {2};

static void census(struct heat *heat, int drivers)
{
    while (drivers-- > 0)
        heat_count_driver(heat, here);
    heat_end_census(heat);
}

TEST(a_census_counts_only_once_it_has_ended)
{
    struct heat *heat = heat_new(1);
    census(heat, 3);
    heat_count_driver(heat, here);
    assert_int_equal(heat_read(heat, 0, 0).supply, 3);
    heat_end_census(heat);
    assert_int_equal(heat_read(heat, 0, 0).supply, 1);
    heat_note_taken(heat, here);
    heat_note_taken(heat, here);
    heat_note_freed(heat, here);
    assert_int_equal(heat_read(heat, 0, 0).supply, 1);
    census(heat, 0);
    census(heat, 0);
    assert_int_equal(heat_read(heat, 0, 0).supply, 0);
    heat_free(heat);
}

TEST(only_the_last_cars_of_a_busy_hexagon_are_dear)
{
    struct heat *heat = heat_new(1);
    for (int i = 0; i < 15; i++) /* Two are expected in the next two minutes. */
        heat_note_request(heat, 0, here);
    census(heat, 1);
    assert_float_equal(heat_scarcity_ms(heat, 0, here), HEAT_SCARCITY_MAX_MS * (1 - exp(-2)), 1);
    census(heat, 12);
    assert_int_equal(heat_scarcity_ms(heat, 0, here), 0);
    assert_int_equal(heat_scarcity_ms(heat, 0, there), 0);
    heat_free(heat);
}

TEST(demand_fades_and_then_its_hexagon_is_forgotten)
{
    const int64_t memory_ms = (int64_t)HEAT_MEMORY_S * 1000;
    struct heat *heat = heat_new(1);
    census(heat, 1);
    for (uint64_t index = 2; index <= 1000; index++)
        heat_note_request(heat, 0, (struct hex){index});
    assert_float_equal(heat_read(heat, memory_ms, 1).demand, exp(-1), 1e-6);
    for (int i = 0; i < 100; i++)
        heat_sweep(heat, memory_ms);
    assert_int_equal(heat_size(heat), 1000);
    for (int i = 0; i < 100; i++)
        heat_sweep(heat, 4 * memory_ms);
    assert_int_equal(heat_size(heat), 1);
    assert_int_equal(heat_read(heat, 0, 0).hex.index, here.index);
    heat_free(heat);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_census_counts_only_once_it_has_ended),
        cmocka_unit_test(only_the_last_cars_of_a_busy_hexagon_are_dear),
        cmocka_unit_test(demand_fades_and_then_its_hexagon_is_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
