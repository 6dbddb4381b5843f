/* Radius and nearest-k search, which are one thing here.
 *
 * We gather everyone within some reach. If they are enough, nobody further out can beat them; if
 * not, we reach further. The first reach is a guess from how crowded the centre's tile is, and
 * only speed depends on it. */
#include <math.h>

#include "supply/state.h"

/* Marks sieved at a time. Between batches the reach may tighten. */
enum { BATCH = 16 * SIEVE_LANES };

/* Drivers who passed the sieve and wait to be measured, while their records load. */
struct gathering {
    struct point center;
    bool any_category;
    uint16_t category;
    size_t waiting;
    struct candidate candidates[2 * BATCH];
};

static void measure(struct supply *supply, struct gathering *gathering)
{
    size_t count = 0;
    for (size_t i = 0; i < gathering->waiting; i++) {
        const struct driver *driver = gathering->candidates[i].driver;
        /* A mark knows nothing of age, and holds only part of the category's number. */
        if (supply_is_fresh(supply, driver, supply->steady_ms) &&
            (gathering->any_category || driver->category == gathering->category))
            gathering->candidates[count++] =
                (struct candidate){point_distance_m(gathering->center, driver->at), driver};
    }
    shortlist_offer(&supply->shortlist, gathering->candidates, count);
    gathering->waiting = 0;
}

static void sift_tile(struct supply *supply, struct gathering *gathering, const struct tile *tile,
                      const struct tile_ruler *ruler)
{
    struct sieve sieve = {.ruler = *ruler};
    if (!gathering->any_category) {
        sieve.category_mask = mark_of_category(UINT16_MAX);
        sieve.category_mark = mark_of_category(gathering->category);
    }
    for (size_t first = 0; first < tile->count; first += BATCH) {
        uint32_t passed[BATCH];
        sieve.reach_m = (float)supply->shortlist.bar.distance_m;
        size_t count =
            supply->sieve(&sieve, tile->marks + first, MIN(tile->count - first, BATCH), passed);

        const uint32_t *handles = tile_handles(tile) + first;
        struct candidate *next = gathering->candidates + gathering->waiting;
        for (size_t i = 0; i < count; i++) {
            next[i].driver = roster_at(&supply->roster, handles[passed[i]]);
            __builtin_prefetch(next[i].driver);
        }
        gathering->waiting += count;
        if (gathering->waiting >= BATCH / 2)
            measure(supply, gathering);
    }
}

static void gather(struct supply *supply, struct gathering *gathering)
{
    struct tile_cover cover;
    tile_cover_init(&cover, gathering->center);
    for (uint32_t key; tile_cover_next(&cover, supply->shortlist.bar.distance_m, &key);) {
        const struct tile *tile = grid_find(&supply->grid, key);
        if (tile != NULL)
            sift_tile(supply, gathering, tile, &cover.ruler);
    }
    if (gathering->waiting > 0)
        measure(supply, gathering);
}

/* A circle that should hold those wanted with some to spare, if the tile is square and typical. */
static double guess_reach_m(const struct supply *supply, struct point center, size_t wanted)
{
    const struct tile *home = grid_find(&supply->grid, tile_place_of(center).tile);
    double expected = 1.1 * (double)wanted + 4;
    return TILE_HEIGHT_M * sqrt(expected / (M_PI * (home != NULL ? home->count : 1)));
}

size_t supply_search(struct supply *supply, int64_t now_ms, const struct search *search,
                     struct sighting *out, size_t capacity)
{
    ASSERT(search->radius_m <= SEARCH_RADIUS_MAX_M);
    supply_tick(supply, now_ms);
    if (capacity == 0 || search->radius_m < 0)
        return 0;

    struct gathering gathering; /* Too large to zero. */
    gathering.center = search->center;
    gathering.any_category = search->category.len == 0;
    gathering.waiting = 0;
    if (!gathering.any_category &&
        !categories_find(&supply->categories, search->category, &gathering.category))
        return 0;

    double reach_m = guess_reach_m(supply, search->center, capacity);
    for (;; reach_m *= 2) {
        /* So near the radius, a second try would cost more than the first could save. */
        bool is_last = reach_m * 1.5 >= search->radius_m;
        shortlist_start(&supply->shortlist, capacity, is_last ? search->radius_m : reach_m);
        gather(supply, &gathering);
        if (is_last || supply->shortlist.kept.len >= capacity)
            break;
    }

    size_t count;
    const struct candidate *best = shortlist_finish(&supply->shortlist, &count);
    for (size_t i = 0; i < count; i++)
        supply_describe(supply, best[i].driver, best[i].distance_m, &out[i]);
    return count;
}
