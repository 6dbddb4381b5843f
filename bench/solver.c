/* Times assign() on a problem from bench/solver.py.
 *
 * Standard input is 32-bit words: the counts of riders and drivers, each rider's count of edges,
 * then all edges as (driver, cost). It prints the median seconds, then each rider's driver or -1.
 */
#include <stdio.h>

#include "base/macros.h"
#include "base/mem.h"
#include "base/system.h"
#include "match/assign.h"

enum { REPEATS = 9 };

static void *read_items(size_t count, size_t size)
{
    void *items = mem_resize(NULL, count, size);
    size_t got = fread(items, size, count, stdin);
    ASSERT(got == count);
    return items;
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return ORDER_OF(a, b);
}

static int64_t median_us(const struct assign_rider *riders, size_t rider_count, size_t driver_count,
                         uint32_t *chosen)
{
    struct assigner *assigner = assigner_new();
    int64_t spent_us[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        int64_t start_us = system_steady_us();
        assign(assigner, riders, rider_count, driver_count, chosen);
        spent_us[i] = system_steady_us() - start_us;
    }
    assigner_free(assigner);
    qsort(spent_us, REPEATS, sizeof *spent_us, compare_times);
    return spent_us[REPEATS / 2];
}

int main(void)
{
    uint32_t *sizes = read_items(2, sizeof *sizes);
    size_t rider_count = sizes[0], edge_count = 0;
    uint32_t *counts = read_items(rider_count, sizeof *counts);
    for (size_t i = 0; i < rider_count; i++)
        edge_count += counts[i];
    struct assign_edge *edges = read_items(edge_count, sizeof *edges);
    struct assign_rider *riders = mem_zalloc(rider_count, sizeof *riders);
    for (size_t i = 0, first = 0; i < rider_count; first += counts[i++])
        riders[i] = (struct assign_rider){edges + first, counts[i]};

    uint32_t *chosen = mem_zalloc(rider_count, sizeof *chosen);
    printf("%.6f\n", (double)median_us(riders, rider_count, sizes[1], chosen) / 1e6);
    for (size_t i = 0; i < rider_count; i++)
        printf("%ld\n", chosen[i] == ASSIGN_NOBODY ? -1 : (long)riders[i].edges[chosen[i]].driver);
    free(chosen);
    free(riders);
    free(edges);
    free(counts);
    free(sizes);
    return 0;
}
