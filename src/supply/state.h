/* The inside of supply, shared by the files of this folder.
 *
 * A driver is fresh, then expired but remembered, then forgotten. Which of these holds follows from
 * the time alone; the sweep merely catches up with it. So the grid lists every available driver,
 * and also those who have expired since the sweep last came by. */
#pragma once

#include "supply/categories.h"
#include "supply/grid.h"
#include "supply/shortlist.h"
#include "supply/sieve.h"

/* How far a stamp may be from the server's clock. */
enum { STAMP_SKEW_MAX_MS = 60000 };

/* How long a driver who is LEAVING still shows. */
enum { LEAVING_MS = 250 };

struct supply {
    int64_t ttl_ms;
    /* Ages go by a steady clock: the caller's, plus all that it has ever stepped back. */
    int64_t steady_ms, stepped_back_ms;
    int64_t doubted_ms; /* Others may hold the drivers whom we last saw before this. */

    struct roster roster;
    struct grid grid;
    struct categories categories;
    uint32_t swept; /* The handle that the sweep came to last. */

    sieve_fn *sieve;
    struct shortlist shortlist;
};

/* Brings the steady clock up to date. */
void supply_tick(struct supply *supply, int64_t now_ms);

/* Like roster_find(), but first drops a driver who is due to be forgotten. */
uint32_t supply_recall(struct supply *supply, struct slice id, uint32_t hash);

/* Applies one ping by the rules, whoever's the driver is. Returns the record if it took the ping,
 * and else NULL. */
struct driver *supply_take(struct supply *supply, int64_t now_ms, const struct ping *ping,
                           const struct ping_listener *listener);

struct driver_record supply_record(const struct supply *supply, const struct driver *driver,
                                   int64_t steady_ms);

/* Lists or unlists a driver whose record has changed. */
void supply_refile(struct supply *supply, uint32_t handle);

/* Whether the driver is on the map, here or elsewhere. */
static inline bool supply_is_live(const struct supply *supply, const struct driver *driver,
                                  int64_t steady_ms)
{
    return driver->has_fix && !driver->left && driver->status != DRIVER_OFFLINE &&
           steady_ms - driver->seen_ms < supply->ttl_ms;
}

/* Whether this supply shows the driver. */
static inline bool supply_is_fresh(const struct supply *supply, const struct driver *driver,
                                   int64_t steady_ms)
{
    return supply_is_live(supply, driver, steady_ms) &&
           (driver->residence < LEAVING ||
            (driver->residence == LEAVING && steady_ms - driver->seen_ms < LEAVING_MS));
}

static inline uint16_t motion_pack(float value)
{
    return value < 0 ? MOTION_UNKNOWN
                     : (uint16_t)MIN(value * MOTION_SCALE + 0.5F, MOTION_UNKNOWN - 1);
}

static inline float motion_unpack(uint16_t motion)
{
    return motion == MOTION_UNKNOWN ? -1 : (float)motion / MOTION_SCALE;
}

static inline void supply_describe(const struct supply *supply, const struct driver *driver,
                                   double distance_m, struct sighting *out)
{
    *out = (struct sighting){
        .driver = driver_id(driver),
        .category = categories_name(&supply->categories, driver->category),
        .at = driver->at,
        .at_ms = driver->at_ms,
        .distance_m = distance_m,
        .bearing_deg = motion_unpack(driver->bearing),
        .speed_mps = motion_unpack(driver->speed),
        .note = driver->note,
        .status = driver->status,
        .held = driver->held,
    };
}
