/* Drivers for a pickup, in the order in which a round would choose them for a lone rider. */
#pragma once

#include "node/node.h"

enum { SCORED_MAX = 1000 };

/* The score is the sum of the two times, and less is better. */
struct scored {
    struct sighting driver;
    uint32_t eta_ms, scarcity_ms;
};

struct scorer {
    void (*done)(struct scorer *scorer, const struct scored *best, size_t count, bool is_partial);
};

/* Copies `wanted`, whose limit is 1 to SCORED_MAX. */
void node_score(struct node *node, const struct wanted *wanted, struct scorer *scorer);
