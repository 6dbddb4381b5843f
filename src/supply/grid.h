/* The drivers that a search may return, listed by tile. Busy drivers are not here, so they cost
 * a search nothing, and a tile exists only while it lists someone. */
#pragma once

#include "geo/tile.h"
#include "supply/roster.h"

/* Two flat arrays in one block, in no order: `capacity` marks, then as many handles. A mark is the
 * driver's spot, under the low bits of the category's number: all that a sieve needs. */
struct tile {
    uint32_t key;
    uint32_t count, capacity;
    uint32_t *marks; /* NULL in a free record. */
};

struct grid {
    struct pool tiles;
    struct table by_key;
    uint64_t seed;
    size_t listed;
};

void grid_init(struct grid *grid, uint64_t seed);
void grid_fini(struct grid *grid);

/* Lists the driver under its present position and category, wherever it was before. */
void grid_list(struct grid *grid, const struct roster *roster, uint32_t handle);

/* Harmless on a driver who is not listed. */
void grid_unlist(struct grid *grid, const struct roster *roster, struct driver *driver);

/* NULL if nobody is listed there. */
const struct tile *grid_find(const struct grid *grid, uint32_t key);

static inline struct tile *grid_tile_of(const struct grid *grid, const struct driver *driver)
{
    return pool_at(&grid->tiles, driver->tile);
}

static inline uint32_t *tile_handles(const struct tile *tile)
{
    return tile->marks + tile->capacity;
}

static inline uint32_t mark_of_category(uint16_t category)
{
    return (uint32_t)category << SPOT_BITS;
}
