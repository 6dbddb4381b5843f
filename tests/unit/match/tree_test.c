#include "match/hints/tree.h"

#include <math.h>

#include "base/rng.h"
#include "test.h"

enum { CARS_MAX = 300 };

/* On a coarse lattice, so that many cars share a spot or a coordinate. */
static struct spot any_spot(struct rng *rng, uint32_t side)
{
    return (struct spot){
        {10.0F * (float)rng_below(rng, side), 10.0F * (float)rng_below(rng, side)}};
}

static float squared_m(struct spot a, struct spot b)
{
    return (a.m[0] - b.m[0]) * (a.m[0] - b.m[0]) + (a.m[1] - b.m[1]) * (a.m[1] - b.m[1]);
}

static void drain_beside_a_scan(struct tree *tree, struct rng *rng, uint32_t side)
{
    const struct tree_car *cars = tree->cars.items;
    bool is_taken[CARS_MAX] = {0};
    tree_reset(tree);
    for (size_t rider = 0; rider < 2 * tree->cars.len; rider++) {
        struct spot near = any_spot(rng, side);
        float now_s = (float)rng_below(rng, 100), reach_m = (float)rng_below(rng, 15 * side);
        float best = INFINITY;
        for (size_t i = 0; i < tree->cars.len; i++)
            if (!is_taken[i] && cars[i].free_s <= now_s)
                best = MIN(best, squared_m(cars[i].at, near));

        uint32_t car = tree_take(tree, near, now_s, reach_m);
        assert_int_equal(car != TREE_NOBODY, best < reach_m * reach_m);
        if (car == TREE_NOBODY)
            continue;
        assert_true(!is_taken[car] && cars[car].free_s <= now_s);
        assert_true(squared_m(cars[car].at, near) == best);
        is_taken[car] = true;
    }
}

TEST(it_takes_the_car_that_a_scan_would)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct rng rng = {seed};
        struct tree tree = {0};
        uint32_t side = 1 + rng_below(&rng, 100);
        for (uint32_t left = 1 + rng_below(&rng, CARS_MAX); left > 0; left--)
            *VEC_PUSH(&tree.cars) =
                (struct tree_car){any_spot(&rng, side), (float)rng_below(&rng, 90), left};
        while (tree_build(&tree) > 0)
            continue;
        drain_beside_a_scan(&tree, &rng, side);
        drain_beside_a_scan(&tree, &rng, side);
        tree_fini(&tree);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_the_car_that_a_scan_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
