/* The vector scan of a tile's marks. It passes all who may be in reach, and few others. */
#pragma once

#include "geo/tile.h"

enum { SIEVE_LANES = 16 };

struct sieve {
    struct tile_ruler ruler;
    float reach_m;
    uint32_t category_mask, category_mark; /* Both zero to pass any category. */
};

/* Writes the index of each mark that passes, and returns how many. It reads `marks` up to the next
 * multiple of SIEVE_LANES. */
typedef size_t sieve_fn(const struct sieve *sieve, const uint32_t *marks, size_t count,
                        uint32_t *passed);

/* The scan for the widest vectors that this CPU has. */
sieve_fn *sieve_pick(void);
