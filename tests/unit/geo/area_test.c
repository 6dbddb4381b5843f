#include "geo/area.h"

#include <math.h>

#include "base/rng.h"
#include "test.h"

TEST(an_area_is_named_by_its_geohash)
{
    static const struct {
        struct point at;
        const char *name;
    } cases[] = {
        {{576491100, 104074400}, "u4pr"},
        {{377749290, -1224194180}, "9q8y"},
        {{-900000000, -1800000000}, "0000"},
        {{900000000, 1799999999}, "zzzz"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct area_name name;
        struct area parsed;
        assert_string_equal(area_format(area_of(cases[i].at), &name).data, cases[i].name);
        assert_true(area_parse(slice_of(cases[i].name), &parsed));
        assert_int_equal(parsed.index, area_of(cases[i].at).index);
    }
    assert_false(area_parse(SLICE("u4pa"), &(struct area){0}));
    assert_false(area_parse(SLICE("u4p"), &(struct area){0}));
}

/* Often near a pole or the antimeridian. */
static int32_t awkward(struct rng *rng, int32_t most)
{
    int32_t value = most - (int32_t)(rng_below(rng, (uint32_t)most + 1) >> rng_below(rng, 3) * 7);
    return rng_below(rng, 2) ? value : -value;
}

TEST(a_point_on_the_very_edge_of_a_circle_is_covered_once)
{
    struct rng rng = {1};
    for (int i = 0; i < 20000; i++) {
        struct point center = {awkward(&rng, 900000000), awkward(&rng, 1800000000)};
        struct point edge =
            point_travel(center, rng_between(&rng, 0, 360), pow(10, rng_between(&rng, 0, 4.7)));
        struct area_cover cover = area_cover_of(center, point_distance_m(center, edge));
        int times = 0;
        for (uint32_t nth = 0; nth < cover.rows * cover.columns; nth++)
            times += area_cover_at(&cover, nth).index == area_of(edge).index;
        assert_int_equal(times, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_area_is_named_by_its_geohash),
        cmocka_unit_test(a_point_on_the_very_edge_of_a_circle_is_covered_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
