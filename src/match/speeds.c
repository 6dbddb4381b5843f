/* A driver's fixes are cut into stretches, each measured end to end, so that the scatter of fixes
 * adds no distance. A place's speed is all its metres over all its seconds: red lights count, as
 * they will for the next driver, but a car that has parked does not.
 *
 * Evidence fades with age. A tile with little of it leans on its area, and an area on the usual
 * speed. */
#include "match/speeds.h"

#include <math.h>
#include <xxhash.h>

#include "base/mem.h"
#include "geo/area.h"
#include "geo/tile.h"

enum {
    PROBES = 1 << 15,
    TILE_SETS = 1 << 15, /* With WAYS, twice the tiles of 300 large cities. */
    AREA_SETS = 1 << 13,
    WAYS = 4,

    STRETCH_MIN_MS = 20000,
    STRETCH_MIN_M = 50, /* Further than fixes scatter around a car that stands. */
    PARKED_MS = 150000, /* Longer than any red light. */
    SILENCE_MAX_MS = 35000,
    LEAP_MPS = 60,

    HALF_LIFE_S = 600,
    LEANING_S = 60, /* The wider place's speed counts for this much driving. */
};

/* A stretch counts as at most this many times the speed known so far, which limits what a bad fix
 * short of a leap can do. */
#define SURPRISE_MAX 4.0
/* Slower than this, a search would not reach past the next few blocks. */
#define CRAWL_MPS 1.5

/* One driver's stretch under way. Times are the low bits of epoch milliseconds. */
struct probe {
    uint64_t driver; /* A hash, or 0. */
    struct point from, last;
    uint32_t from_ms, last_ms;
};

/* What has been driven in one place, as it weighed at `at_s`. */
struct evidence {
    uint32_t place, at_s;
    float meters, seconds;
};

struct speeds {
    struct evidence tiles[TILE_SETS][WAYS], areas[AREA_SETS][WAYS];
    struct probe probes[PROBES];
    struct eta_model usual;
    uint64_t seed;
    bool has_learned;
};

struct speeds *speeds_new(const struct eta_model *usual, uint64_t seed)
{
    struct speeds *speeds = NEW(struct speeds);
    speeds->usual = *usual;
    speeds->seed = seed;
    return speeds;
}

void speeds_free(struct speeds *speeds)
{
    free(speeds);
}

static size_t set_of(uint32_t place, size_t sets)
{
    return (size_t)((place * UINT64_C(0x9E3779B97F4A7C15)) >> 40) % sets;
}

static struct evidence faded(struct evidence old, uint32_t now_s)
{
    if (now_s <= old.at_s || old.seconds == 0)
        return old;
    float share = exp2f(-(float)(now_s - old.at_s) / HALF_LIFE_S);
    return (struct evidence){old.place, now_s, old.meters * share, old.seconds * share};
}

static double speed_in(const struct evidence *set, uint32_t place, uint32_t now_s, double wider_mps)
{
    for (size_t way = 0; way < WAYS; way++) {
        if (set[way].place == place) {
            struct evidence known = faded(set[way], now_s);
            return (known.meters + wider_mps * LEANING_S) / (known.seconds + LEANING_S);
        }
    }
    return wider_mps;
}

struct eta_model speeds_model(const struct speeds *speeds, struct point pickup, int64_t now_ms)
{
    struct eta_model model = speeds->usual;
    if (!speeds->has_learned)
        return model;
    uint32_t now_s = (uint32_t)(now_ms / 1000);
    uint32_t area = area_of(pickup).index, tile = tile_place_of(pickup).tile;
    double mps = speed_in(speeds->areas[set_of(area, AREA_SETS)], area, now_s, model.speed_mps);
    mps = speed_in(speeds->tiles[set_of(tile, TILE_SETS)], tile, now_s, mps);
    model.speed_mps = MAX(mps, MIN(CRAWL_MPS, model.speed_mps));
    return model;
}

void speeds_estimate(const struct speeds *speeds, int64_t now_ms, const struct eta_leg *legs,
                     uint32_t *eta_ms, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && memcmp(&legs[end].to, &legs[first].to, sizeof legs->to) == 0)
            end++;
        struct eta_model model = speeds_model(speeds, legs[first].to, now_ms);
        eta_estimate(&model, legs + first, eta_ms + first, end - first);
    }
}

/* A place that is new to its set takes over from the one with the least evidence. */
static void add_evidence(struct evidence *set, struct evidence news)
{
    struct evidence *weakest = set;
    for (struct evidence *known = set; known < set + WAYS; known++) {
        *known = faded(*known, news.at_s);
        if (known->place == news.place && known->seconds > 0) {
            known->meters += news.meters;
            known->seconds += news.seconds;
            return;
        }
        if (known->seconds < weakest->seconds)
            weakest = known;
    }
    *weakest = news;
}

void speeds_learn(struct speeds *speeds, const struct stretch *stretch)
{
    double seconds = stretch->duration_ms / 1000.0;
    double known_mps = speeds_model(speeds, stretch->end, stretch->end_ms).speed_mps;
    struct evidence news = {area_of(stretch->end).index, (uint32_t)(stretch->end_ms / 1000),
                            (float)MIN(stretch->length_m, SURPRISE_MAX * known_mps * seconds),
                            (float)seconds};
    add_evidence(speeds->areas[set_of(news.place, AREA_SETS)], news);
    news.place = tile_place_of(stretch->end).tile;
    add_evidence(speeds->tiles[set_of(news.place, TILE_SETS)], news);
    speeds->has_learned = true;
}

enum progress { GOES_ON, IS_WHOLE, IS_SPOILT };

static enum progress extend(struct probe *probe, struct point at, int64_t at_ms,
                            struct stretch *out)
{
    uint32_t step_ms = (uint32_t)at_ms - probe->last_ms;
    if (step_ms > SILENCE_MAX_MS ||
        point_distance_m(probe->last, at) > STRETCH_MIN_M + LEAP_MPS * (step_ms / 1000.0))
        return IS_SPOILT;
    probe->last = at;
    probe->last_ms = (uint32_t)at_ms;

    uint32_t duration_ms = probe->last_ms - probe->from_ms;
    if (duration_ms < STRETCH_MIN_MS)
        return GOES_ON;
    *out = (struct stretch){at, at_ms, (uint32_t)lrint(point_distance_m(probe->from, at)),
                            duration_ms};
    if (out->length_m >= STRETCH_MIN_M)
        return IS_WHOLE;
    return duration_ms < PARKED_MS ? GOES_ON : IS_SPOILT;
}

/* Drivers' clocks differ, so the last use may seem to lie ahead. */
static bool is_in_use(const struct probe *probe, uint32_t now_ms)
{
    return probe->driver != 0 &&
           MIN(now_ms - probe->last_ms, probe->last_ms - now_ms) <= SILENCE_MAX_MS;
}

/* Of drivers who share a probe, one keeps it for as long as that one is heard. */
bool speeds_follow(struct speeds *speeds, struct slice driver, struct point at, int64_t at_ms,
                   struct stretch *out)
{
    uint64_t hash = XXH3_64bits_withSeed(driver.data, driver.len, speeds->seed);
    struct probe *probe = &speeds->probes[hash % PROBES];
    if (probe->driver != hash && is_in_use(probe, (uint32_t)at_ms))
        return false;
    enum progress progress = probe->driver == hash ? extend(probe, at, at_ms, out) : IS_SPOILT;
    if (progress != GOES_ON)
        *probe = (struct probe){hash, at, at, (uint32_t)at_ms, (uint32_t)at_ms};
    return progress == IS_WHOLE;
}
