#include "match/assign.h"

#include <inttypes.h>

#include "base/rng.h"
#include "test.h"

enum { RIDERS_MAX = 12, DRIVERS_MAX = 8, CROWD = 256 };

struct problem {
    struct assign_rider riders[RIDERS_MAX];
    struct assign_edge edges[RIDERS_MAX][DRIVERS_MAX];
    uint32_t rider_count, driver_count;
};

/* Riders left out, then cost, in one number. */
#define LEFT_OUT (UINT64_C(1) << 40)

/* Tries every choice, remembering the best for each set of drivers taken. */
static uint64_t brute_force(const struct problem *problem)
{
    uint64_t best[1 << DRIVERS_MAX] = {0};
    for (uint32_t rider = 0; rider < problem->rider_count; rider++) {
        for (uint32_t set = ARRAY_LEN(best); set-- > 0;) {
            best[set] += LEFT_OUT;
            for (size_t i = 0; i < problem->riders[rider].edge_count; i++) {
                struct assign_edge edge = problem->edges[rider][i];
                if (set >> edge.driver & 1)
                    best[set] = MIN(best[set], best[set ^ 1U << edge.driver] + edge.cost);
            }
        }
    }
    return best[ARRAY_LEN(best) - 1];
}

/* Costs are all but tied, or middling, or vast. Many riders copy another, some with a surcharge. */
static void draw_problem(struct problem *problem, struct rng *rng)
{
    static const uint32_t cost_bounds[] = {1, 3, 1000, UINT32_MAX};
    uint32_t bound = cost_bounds[rng_below(rng, 4)], sparseness = 1 + rng_below(rng, 4);
    problem->rider_count = rng_below(rng, RIDERS_MAX + 1);
    problem->driver_count = rng_below(rng, DRIVERS_MAX + 1);
    for (uint32_t rider = 0; rider < problem->rider_count; rider++) {
        struct assign_edge *edges = problem->edges[rider];
        size_t count = 0;
        if (rider > 0 && rng_below(rng, 2) == 0) {
            const struct assign_rider *twin = &problem->riders[rng_below(rng, rider)];
            uint32_t surcharge = rng_below(rng, 2) * rng_below(rng, bound);
            for (; count < twin->edge_count; count++)
                edges[count] = (struct assign_edge){twin->edges[count].driver,
                                                    twin->edges[count].cost - surcharge};
        } else {
            for (uint32_t driver = 0; driver < problem->driver_count; driver++)
                if (rng_below(rng, sparseness) == 0)
                    edges[count++] = (struct assign_edge){driver, ~rng_below(rng, bound)};
        }
        problem->riders[rider] = (struct assign_rider){edges, count};
    }
}

static uint64_t total_of(const struct problem *problem, const uint32_t *chosen)
{
    uint64_t total = 0;
    bool taken[DRIVERS_MAX] = {0};
    for (uint32_t rider = 0; rider < problem->rider_count; rider++) {
        if (chosen[rider] == ASSIGN_NOBODY) {
            total += LEFT_OUT;
            continue;
        }
        assert_true(chosen[rider] < problem->riders[rider].edge_count);
        struct assign_edge edge = problem->edges[rider][chosen[rider]];
        assert_false(taken[edge.driver]);
        taken[edge.driver] = true;
        total += edge.cost;
    }
    return total;
}

static bool jumps_the_queue(const struct problem *problem, const uint32_t *chosen)
{
    for (uint32_t later = 0; later < problem->rider_count; later++) {
        const struct assign_rider *rider = &problem->riders[later];
        for (uint32_t earlier = 0; earlier < later; earlier++)
            if (chosen[earlier] == ASSIGN_NOBODY && chosen[later] != ASSIGN_NOBODY &&
                problem->riders[earlier].edge_count == rider->edge_count &&
                memcmp(problem->edges[earlier], rider->edges,
                       rider->edge_count * sizeof *rider->edges) == 0)
                return true;
    }
    return false;
}

TEST(the_solver_equals_brute_force_and_keeps_twins_in_order)
{
    struct assigner *assigner = assigner_new();
    for (uint64_t seed = 0; seed < 50000; seed++) {
        struct problem problem;
        draw_problem(&problem, &(struct rng){seed});
        uint32_t chosen[RIDERS_MAX] = {0};
        assign(assigner, problem.riders, problem.rider_count, problem.driver_count, chosen);
        if (total_of(&problem, chosen) != brute_force(&problem))
            fail_msg("seed %" PRIu64 ": not optimal", seed);
        if (jumps_the_queue(&problem, chosen))
            fail_msg("seed %" PRIu64 ": a later twin was served first", seed);
    }
    assigner_free(assigner);
}

TEST(a_crowd_at_one_gate_is_served_in_order_by_different_drivers)
{
    enum { DRIVERS = 136 };
    struct assign_edge edges[DRIVERS];
    struct assign_rider riders[CROWD];
    for (uint32_t i = 0; i < DRIVERS; i++)
        edges[i] = (struct assign_edge){i, 1000 * i};
    for (size_t i = 0; i < CROWD; i++)
        riders[i] = (struct assign_rider){edges, DRIVERS};

    struct assigner *assigner = assigner_new();
    uint32_t chosen[CROWD];
    assign(assigner, riders, CROWD, DRIVERS, chosen);
    assigner_free(assigner);

    bool taken[DRIVERS] = {0};
    for (size_t i = 0; i < DRIVERS; i++) {
        assert_in_range(chosen[i], 0, DRIVERS - 1);
        assert_false(taken[chosen[i]]);
        taken[chosen[i]] = true;
    }
    for (size_t i = DRIVERS; i < CROWD; i++)
        assert_int_equal(chosen[i], ASSIGN_NOBODY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_solver_equals_brute_force_and_keeps_twins_in_order),
        cmocka_unit_test(a_crowd_at_one_gate_is_served_in_order_by_different_drivers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
