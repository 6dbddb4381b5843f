#include "match/surge.h"

#include <h3api.h>

#include "base/rng.h"
#include "test.h"

enum { CHANGES = 400, PLACES = 30 };

static struct hex ancestor(struct hex hex, int resolution)
{
    assert_int_equal(cellToParent(hex.index, resolution, &hex.index), E_SUCCESS);
    return hex;
}

/* Reads the log backward, once for each resolution. */
static uint32_t by_the_log(const struct surge_change *log, size_t len, struct hex hex,
                           int64_t now_ms)
{
    for (int resolution = HEX_RESOLUTION; resolution >= SURGE_RESOLUTION_MIN; resolution--) {
        size_t i = len;
        while (i > 0 && log[i - 1].hex.index != ancestor(hex, resolution).index)
            i--;
        if (i > 0 && now_ms < log[i - 1].expires_ms)
            return log[i - 1].multiplier;
    }
    return 0;
}

TEST(the_table_equals_its_log_and_so_does_one_made_from_the_part_still_needed)
{
    struct rng rng = {1};
    struct hex places[PLACES];
    for (size_t i = 0; i < PLACES; i++)
        places[i] = hex_of(point_travel((struct point){647000000, 105361990}, 40.0 * (double)i,
                                        rng_between(&rng, 0, 5000)));

    struct surge *surge = surge_new(1);
    struct surge_change log[CHANGES];
    for (uint32_t now = 0; now < CHANGES; now++) {
        struct hex hex = ancestor(places[rng_below(&rng, PLACES)], 8 - (int)rng_below(&rng, 5));
        log[now] = (struct surge_change){hex, 1000 + now, now + rng_below(&rng, 40)};
        surge_apply(surge, now, &log[now]);
        if (rng_below(&rng, 3) == 0)
            surge_sweep(surge, now);

        struct surge *late = surge_new(2);
        for (uint64_t i = surge_oldest(surge); i <= now; i++)
            surge_apply(late, i, &log[i]);
        for (size_t i = 0; i < PLACES; i++) {
            uint32_t expected = by_the_log(log, now + 1, places[i], now);
            assert_int_equal(surge_at(surge, places[i], now), expected);
            assert_int_equal(surge_at(late, places[i], now), expected);
        }
        surge_free(late);
    }
    assert_true(surge_oldest(surge) > CHANGES - 60);
    surge_sweep(surge, CHANGES + 40);
    assert_int_equal(surge_count(surge), 0);
    surge_free(surge);
}

TEST(only_true_hexagons_of_the_right_sizes_are_taken)
{
    struct hex hex = {0x8828308281fffff};
    assert_true(surge_takes_hex(hex));
    assert_true(surge_takes_hex(ancestor(hex, SURGE_RESOLUTION_MIN)));
    assert_false(surge_takes_hex(ancestor(hex, SURGE_RESOLUTION_MIN - 1)));
    assert_false(surge_takes_hex((struct hex){0x8928308280fffff}));
    assert_false(surge_takes_hex((struct hex){0x8828308281ffff0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_equals_its_log_and_so_does_one_made_from_the_part_still_needed),
        cmocka_unit_test(only_true_hexagons_of_the_right_sizes_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
