#include "supply/grid.h"

#include "supply/sieve.h"

/* The sieve reads past the last mark, into the handles. This many leave it room to. */
enum { CAPACITY_MIN = SIEVE_LANES / 2 };

void grid_init(struct grid *grid, uint64_t seed)
{
    *grid = (struct grid){.seed = seed};
    table_init(&grid->by_key);
}

void grid_fini(struct grid *grid)
{
    const struct pool *tiles = &grid->tiles;
    for (uint32_t at = pool_next(tiles, POOL_NONE); at != POOL_NONE; at = pool_next(tiles, at))
        free(((struct tile *)pool_at(tiles, at))->marks);
    table_fini(&grid->by_key);
    pool_fini(&grid->tiles);
}

/* Every step can be undone, so equal hashes mean equal keys and a look-up need not compare. */
static uint32_t hash_of(const struct grid *grid, uint32_t key)
{
    uint32_t hash = (key ^ (uint32_t)grid->seed) * 0x9E3779B1;
    return (hash ^ hash >> 15 ^ (uint32_t)(grid->seed >> 32)) * 0x85EBCA6B;
}

const struct tile *grid_find(const struct grid *grid, uint32_t key)
{
    uint32_t handle = table_first(&grid->by_key, hash_of(grid, key));
    return handle != POOL_NONE ? pool_at(&grid->tiles, handle) : NULL;
}

static uint32_t find_or_add(struct grid *grid, uint32_t key)
{
    uint32_t hash = hash_of(grid, key);
    uint32_t handle = table_first(&grid->by_key, hash);
    if (handle == POOL_NONE) {
        handle = pool_take(&grid->tiles, sizeof(struct tile));
        ((struct tile *)pool_at(&grid->tiles, handle))->key = key;
        table_insert(&grid->by_key, hash, handle);
    }
    return handle;
}

/* Leaves room for half as many again, so that comings and goings seldom allocate. */
static void refit(struct tile *tile)
{
    struct tile old = *tile;
    tile->capacity = (old.count + old.count / 2) / CAPACITY_MIN * CAPACITY_MIN + CAPACITY_MIN;
    tile->marks = mem_zalloc(tile->capacity, 2 * sizeof(uint32_t));
    if (old.count > 0) {
        memcpy(tile->marks, old.marks, old.count * sizeof(uint32_t));
        memcpy(tile_handles(tile), tile_handles(&old), old.count * sizeof(uint32_t));
    }
    free(old.marks);
}

void grid_list(struct grid *grid, const struct roster *roster, uint32_t handle)
{
    struct driver *driver = roster_at(roster, handle);
    struct tile_place place = tile_place_of(driver->at);
    if (driver->tile == POOL_NONE || grid_tile_of(grid, driver)->key != place.tile) {
        grid_unlist(grid, roster, driver);
        driver->tile = find_or_add(grid, place.tile);
        struct tile *tile = grid_tile_of(grid, driver);
        if (tile->count == tile->capacity)
            refit(tile);
        driver->place = tile->count++;
        tile_handles(tile)[driver->place] = handle;
        grid->listed++;
    }
    grid_tile_of(grid, driver)->marks[driver->place] =
        mark_of_category(driver->category) | place.spot;
}

void grid_unlist(struct grid *grid, const struct roster *roster, struct driver *driver)
{
    if (driver->tile == POOL_NONE)
        return;
    struct tile *tile = grid_tile_of(grid, driver);
    uint32_t *handles = tile_handles(tile);
    uint32_t last = --tile->count;
    tile->marks[driver->place] = tile->marks[last];
    handles[driver->place] = handles[last];
    roster_at(roster, handles[last])->place = driver->place;

    if (tile->count == 0) {
        free(tile->marks);
        table_remove(&grid->by_key, hash_of(grid, tile->key), driver->tile);
        pool_give(&grid->tiles, driver->tile);
    } else if (tile->count + CAPACITY_MIN < tile->capacity / 3) {
        refit(tile);
    }
    driver->tile = POOL_NONE;
    grid->listed--;
}
