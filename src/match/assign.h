/* Minimum-cost assignment of drivers to riders, over the pairs that are allowed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ASSIGN_NOBODY UINT32_MAX

struct assign_edge {
    uint32_t driver; /* Below the problem's driver_count; at most once per rider. */
    uint32_t cost;
};

struct assign_rider {
    const struct assign_edge *edges;
    size_t edge_count;
};

/* Working memory, kept between rounds. */
struct assigner *assigner_new(void);
void assigner_free(struct assigner *assigner);

/* Sets chosen[i] to the index of rider i's edge, or ASSIGN_NOBODY. No driver is chosen twice. It
 * serves as many riders as can be served, at the least total cost among the ways to do so. Of two
 * riders with the same edges, the earlier is never left out for the later. */
void assign(struct assigner *assigner, const struct assign_rider *riders, size_t rider_count,
            size_t driver_count, uint32_t *chosen);
