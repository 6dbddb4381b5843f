/* A k-d tree of cars on a flat map, which hands out the nearest one that is free by a given time.
 *
 * Each node knows when its first car is free, so a search passes over a drained district at once.
 * It adapts to any density, which a grid would not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/mem.h"

#define TREE_NOBODY UINT32_MAX

/* East, then north, in metres. */
struct spot {
    float m[2];
};

struct tree_car {
    struct spot at;
    float free_s;
    uint32_t tag; /* The caller's. */
};

struct tree_box {
    struct spot low, high;
};

/* Zeroed, it is empty. Push the cars, then build it, which reorders them. */
struct tree {
    VEC(struct tree_car) cars;

    /* Node 1 is the root, and node n has children 2n and 2n + 1. The leaves share the cars evenly.
     */
    unsigned depth;
    uint32_t built;
    struct tree_box *boxes;
    float *node_free_s, *car_free_s; /* Infinite once taken. */
};

void tree_fini(struct tree *tree);

/* Builds one more node. Returns how many cars that went through, or 0 if the tree is complete. */
size_t tree_build(struct tree *tree);

/* Puts every car back. Call it before the first take too. */
void tree_reset(struct tree *tree);

/* Takes the nearest car within `reach_m` that is free at `now_s`. Returns its index in `cars`. */
uint32_t tree_take(struct tree *tree, struct spot near, float now_s, float reach_m);
