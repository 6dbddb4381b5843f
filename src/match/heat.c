#include "match/heat.h"

#include <math.h>

#include "base/map.h"
#include "base/mem.h"

enum {
    SOON_S = 120, /* About how long a car from the next hexagon would take to come instead. */
    PLENTY = 32,  /* With this many cars, none is the last. */
    SWEEP_STEP = 64,
};

#define DEMAND_MIN 0.05

struct patch {
    struct map_link link;
    struct hex hex;
    int64_t demand_at_ms;
    float demand;
    /* By the parity of the census that counted it. A count from any earlier census reads as 0. */
    struct count {
        uint32_t census, drivers;
    } counts[2];
};

struct heat {
    struct map by_hex;
    VEC(struct patch *) patches;
    size_t swept;
    uint32_t census; /* The last to have ended. */
};

static struct slice hex_key(const struct hex *hex)
{
    return (struct slice){(const char *)hex, sizeof *hex};
}

static struct slice patch_key(const struct map_link *link)
{
    return hex_key(&CONTAINER_OF(link, const struct patch, link)->hex);
}

struct heat *heat_new(uint64_t seed)
{
    struct heat *heat = NEW(struct heat);
    map_init(&heat->by_hex, patch_key, seed);
    return heat;
}

void heat_free(struct heat *heat)
{
    for (size_t i = 0; i < heat->patches.len; i++)
        free(heat->patches.items[i]);
    free((void *)heat->patches.items);
    map_fini(&heat->by_hex, NULL);
    free(heat);
}

static struct patch *find(const struct heat *heat, struct hex hex)
{
    struct map_link *link = map_find(&heat->by_hex, hex_key(&hex));
    return link != NULL ? CONTAINER_OF(link, struct patch, link) : NULL;
}

/* NULL at the limit. */
static struct patch *find_or_add(struct heat *heat, struct hex hex)
{
    struct patch *patch = find(heat, hex);
    if (patch == NULL && heat->patches.len < HEAT_HEXES_MAX) {
        patch = NEW(struct patch);
        patch->hex = hex;
        map_insert(&heat->by_hex, &patch->link);
        *VEC_PUSH(&heat->patches) = patch;
    }
    return patch;
}

static double demand_of(const struct patch *patch, int64_t now_ms)
{
    double age_s = (double)MAX(now_ms - patch->demand_at_ms, 0) / 1000;
    return patch->demand > 0 ? patch->demand * exp(-age_s / HEAT_MEMORY_S) : 0;
}

static uint32_t drivers_of(const struct patch *patch, uint32_t census)
{
    const struct count *count = &patch->counts[census % 2];
    return count->census == census ? count->drivers : 0;
}

static void add_drivers(struct patch *patch, uint32_t census, int change)
{
    if (patch == NULL)
        return;
    int64_t drivers = (int64_t)drivers_of(patch, census) + change;
    patch->counts[census % 2] = (struct count){census, (uint32_t)MAX(drivers, 0)};
}

void heat_note_request(struct heat *heat, int64_t now_ms, struct hex hex)
{
    struct patch *patch = find_or_add(heat, hex);
    if (patch == NULL)
        return;
    patch->demand = (float)(demand_of(patch, now_ms) + 1);
    patch->demand_at_ms = now_ms;
}

void heat_count_driver(struct heat *heat, struct hex hex)
{
    add_drivers(find_or_add(heat, hex), heat->census + 1, 1);
}

void heat_end_census(struct heat *heat)
{
    heat->census++;
}

void heat_note_taken(struct heat *heat, struct hex hex)
{
    add_drivers(find(heat, hex), heat->census, -1);
}

void heat_note_freed(struct heat *heat, struct hex hex)
{
    add_drivers(find(heat, hex), heat->census, 1);
}

void heat_sweep(struct heat *heat, int64_t now_ms)
{
    for (size_t left = MIN(SWEEP_STEP, heat->patches.len); left > 0; left--) {
        heat->swept = (heat->swept + 1) % heat->patches.len;
        struct patch *patch = heat->patches.items[heat->swept];
        if (drivers_of(patch, heat->census) > 0 || drivers_of(patch, heat->census + 1) > 0 ||
            demand_of(patch, now_ms) >= DEMAND_MIN)
            continue;
        heat->patches.items[heat->swept--] = heat->patches.items[--heat->patches.len];
        map_remove(&heat->by_hex, &patch->link);
        free(patch);
    }
}

/* The chance of at least `count` arrivals, where `mean` are expected and each comes by itself. */
static double poisson_tail(double mean, uint32_t count)
{
    double term = exp(-mean), fewer = 0;
    for (uint32_t arrivals = 0; arrivals < count; arrivals++) {
        fewer += term;
        term *= mean / (arrivals + 1);
    }
    return MAX(1 - fewer, 0);
}

uint32_t heat_scarcity_ms(const struct heat *heat, int64_t now_ms, struct hex hex)
{
    const struct patch *patch = find(heat, hex);
    if (patch == NULL)
        return 0;
    uint32_t cars = MAX(drivers_of(patch, heat->census), 1);
    double riders = demand_of(patch, now_ms) * SOON_S / HEAT_MEMORY_S;
    return cars >= PLENTY ? 0 : (uint32_t)(HEAT_SCARCITY_MAX_MS * poisson_tail(riders, cars));
}

size_t heat_size(const struct heat *heat)
{
    return heat->patches.len;
}

struct heat_reading heat_read(const struct heat *heat, int64_t now_ms, size_t number)
{
    const struct patch *patch = heat->patches.items[number];
    return (struct heat_reading){patch->hex, drivers_of(patch, heat->census),
                                 demand_of(patch, now_ms)};
}
