#include "geo/tile.h"

#include <math.h>

#include "base/rng.h"
#include "test.h"

/* Often at or near a pole or the antimeridian. */
static struct point awkward_point(struct rng *rng)
{
    int32_t lat = 900000000 - (int32_t)(rng_below(rng, 900000001) >> rng_below(rng, 3) * 9);
    int32_t lng = 1800000000 - (int32_t)(rng_below(rng, 1800000001) >> rng_below(rng, 3) * 14);
    return (struct point){rng_below(rng, 2) ? lat : -lat, rng_below(rng, 2) ? lng : -lng};
}

TEST(a_point_on_the_very_edge_is_covered_once_and_measures_within_reach)
{
    struct rng rng = {1};
    for (int i = 0; i < 100000; i++) {
        struct point center = awkward_point(&rng);
        double distance_m = pow(10, rng_between(&rng, -2, 4.7));
        double bearing_deg = i % 2 == 0 ? rng_between(&rng, 0, 360) : 90 * rng_below(&rng, 4);
        struct point edge = point_travel(center, bearing_deg, distance_m);
        double radius_m = point_distance_m(center, edge);
        struct tile_place place = tile_place_of(edge);

        struct tile_cover cover;
        tile_cover_init(&cover, center);
        int times = 0, tiles = 0;
        for (uint32_t tile; tile_cover_next(&cover, radius_m, &tile); tiles++) {
            if (tile != place.tile)
                continue;
            times++;
            float limit_m = (float)radius_m + cover.ruler.slack_m;
            assert_true(tile_ruler_squared_m(&cover.ruler, place.spot) <= limit_m * limit_m);
        }
        assert_int_equal(times, 1);
        assert_in_range(tiles, 1, 16000);
    }
}

TEST(a_radius_that_shrinks_ends_the_walk_early)
{
    struct tile_cover cover;
    tile_cover_init(&cover, (struct point){410150000, 289800000});
    uint32_t tile;
    assert_true(tile_cover_next(&cover, 50000, &tile));
    int tiles = 1;
    while (tile_cover_next(&cover, 100, &tile))
        tiles++;
    assert_in_range(tiles, 54, 58); /* The row that it had begun, and hardly more. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_on_the_very_edge_is_covered_once_and_measures_within_reach),
        cmocka_unit_test(a_radius_that_shrinks_ends_the_walk_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
