/* The rules for pings.
 *
 * Two clocks are at work. Stamps put a driver's fixes in order and say how far it can have gone;
 * only our own clock says whether it is fresh. So a phone's wrong clock never hides a driver: after
 * a ping that is not refused, the driver is on the map, unless its latest word is OFFLINE. */
#include <inttypes.h>
#include <math.h>

#include "supply/state.h"

enum {
    /* A fix may lie this far from the last, plus this speed for the time between them. */
    JUMP_FREE_M = 2000,
    JUMP_SPEED_MPS = 100,

    /* Enough to keep every cache miss slot of a core busy, and few enough to stay in L1. */
    PREFETCH_GROUP = 32,
};

/* Slower than this is a standstill, where a bearing means nothing. */
#define STANDSTILL_MPS 0.5F

struct fix {
    struct point at;
    int64_t at_ms;
};

/* Checks all but the text, which needs checking only when it is new to us. */
static enum err read_fix(const struct ping *ping, int64_t now_ms, struct fix *fix,
                         struct diag *diag)
{
    if (ping->driver.len == 0 || ping->driver.len > DRIVER_ID_MAX)
        return FAIL(diag, ERR_INVALID, "driver_uuid: expected 1 to %d bytes, got %zu",
                    DRIVER_ID_MAX, ping->driver.len);
    TRY(point_from_degrees(ping->lat_deg, ping->lng_deg, &fix->at, diag));
    if (fix->at.lat_e7 == 0 && fix->at.lng_e7 == 0)
        return FAIL(diag, ERR_INVALID,
                    "latitude and longitude: expected a position, but (0, 0) means no fix");
    if (!isfinite(ping->bearing_deg) || ping->bearing_deg > 360)
        return FAIL(diag, ERR_INVALID,
                    "bearing_degrees %g: expected 0 to 360, or negative if unknown",
                    ping->bearing_deg);
    if (!isfinite(ping->speed_mps))
        return FAIL(diag, ERR_INVALID,
                    "speed_meters_per_sec %g: expected a finite number, negative if unknown",
                    ping->speed_mps);
    if ((unsigned)ping->status > DRIVER_STATUS_KEPT)
        return FAIL(diag, ERR_INVALID,
                    "status: expected AVAILABLE, ASSIGNED, IN_TRANSIT or OFFLINE");

    fix->at_ms = ping->at_ms != 0 ? ping->at_ms : now_ms;
    if (fix->at_ms < now_ms - STAMP_SKEW_MAX_MS || fix->at_ms > now_ms + STAMP_SKEW_MAX_MS)
        return FAIL(diag, ERR_INVALID,
                    "timestamp_epoch_ms %" PRId64 ": expected milliseconds within %d s of the "
                    "server's clock, %" PRId64,
                    fix->at_ms, STAMP_SKEW_MAX_MS / 1000, now_ms);
    return OK;
}

/* Whether a ping is a straggler, overtaken by the driver's last one. One without a stamp never is.
 * Nor is an older stamp taken at its word where that would keep a live driver off the map. */
static bool is_overtaken(const struct supply *supply, int64_t now_ms, const struct driver *driver,
                         int64_t stamp_ms)
{
    if (stamp_ms == 0 || stamp_ms >= driver->at_ms)
        return false;
    if (driver->at_ms > now_ms + STAMP_SKEW_MAX_MS)
        return false; /* Our clock has stepped back since the last one. */
    if (driver->status == DRIVER_OFFLINE)
        return true;
    if (!supply_is_live(supply, driver, supply->steady_ms))
        return false;

    /* A fix taken after the last one reached us shows that the last stamp ran ahead. Give way
     * before the driver expires, but not at once: all of a phone's stamps may run ahead. */
    int64_t age_ms = supply->steady_ms - driver->seen_ms;
    return stamp_ms < now_ms - age_ms || age_ms < supply->ttl_ms / 2;
}

static bool is_reachable(struct point from, struct point to, int64_t within_ms)
{
    /* Nearly every fix is settled without trigonometry: 1e-7 degree is at most 1.12 cm. */
    int64_t grid_e7 = llabs((int64_t)to.lat_e7 - from.lat_e7) + llabs(point_east_e7(from, to));
    return grid_e7 * 112 <= JUMP_FREE_M * INT64_C(10000) ||
           point_distance_m(from, to) <= JUMP_FREE_M + JUMP_SPEED_MPS * (double)within_ms / 1000;
}

/* Whether the fix follows from the last one, or confirms the jump that was just refused. */
static bool is_plausible(const struct supply *supply, const struct driver *driver, struct fix fix)
{
    int64_t after_ms = fix.at_ms - driver->at_ms;
    /* Stamps that run backward come from different clocks, so ours must tell the time between. */
    if (is_reachable(driver->at, fix.at,
                     after_ms >= 0 ? after_ms : supply->steady_ms - driver->seen_ms))
        return true;
    return driver->has_jump &&
           is_reachable(driver->jump, fix.at, llabs(after_ms - driver->jump_after_ms));
}

static enum err refuse_jump(struct driver *driver, struct fix fix, struct diag *diag)
{
    int64_t after_ms = fix.at_ms - driver->at_ms;
    driver->has_jump = true;
    driver->jump = fix.at;
    driver->jump_after_ms = (int32_t)MAX(MIN(after_ms, INT32_MAX), INT32_MIN);
    return FAIL(diag, ERR_INVALID,
                "latitude and longitude: a jump of %.0f m from the last fix; expected at most "
                "%d m plus %d m/s, or a next fix that confirms it",
                point_distance_m(driver->at, fix.at), JUMP_FREE_M, JUMP_SPEED_MPS);
}

static enum err check_category(struct slice name, struct diag *diag)
{
    if (name.len > CATEGORY_MAX || !slice_is_utf8(name))
        return FAIL(diag, ERR_INVALID, "vehicle_category: expected at most %d bytes of UTF-8",
                    CATEGORY_MAX);
    return OK;
}

static enum err join_category(struct supply *supply, struct slice name, uint16_t *number,
                              struct diag *diag)
{
    if (!categories_join(&supply->categories, name, number))
        return FAIL(diag, ERR_UNAVAILABLE, "vehicle_category: the limit of %d in use is reached",
                    SUPPLY_CATEGORIES_MAX);
    return OK;
}

static void record(struct supply *supply, uint32_t handle, const struct ping *ping, struct fix fix)
{
    struct driver *driver = roster_at(&supply->roster, handle);
    bool is_still = ping->speed_mps >= 0 && ping->speed_mps < STANDSTILL_MPS;
    if (ping->status != DRIVER_STATUS_KEPT)
        driver->status = ping->status;
    else if (ping->is_back && !supply_is_live(supply, driver, supply->steady_ms))
        driver->status = DRIVER_AVAILABLE;
    driver->at = fix.at;
    driver->at_ms = fix.at_ms;
    driver->bearing = is_still ? MOTION_UNKNOWN : motion_pack(ping->bearing_deg);
    driver->seen_ms = supply->steady_ms;
    driver->speed = motion_pack(ping->speed_mps);
    driver->residence = AT_HOME;
    driver->has_fix = true;
    driver->has_jump = driver->left = false;
    supply_refile(supply, handle);
}

/* One ping on its way through the rules. */
struct arrival {
    const struct ping *ping;
    uint32_t hash;
    uint32_t handle; /* POOL_NONE for a stranger. */
    struct fix fix;
    bool is_taken; /* Whether the record changed. */
    bool moved;    /* Whether the fix was taken too. */
};

/* A hold may have made the record already. */
static enum err apply_first(struct supply *supply, struct arrival *arrival, struct diag *diag)
{
    const struct ping *ping = arrival->ping;
    if (!slice_is_utf8(ping->driver))
        return FAIL(diag, ERR_INVALID, "driver_uuid: expected UTF-8");
    TRY(check_category(ping->category, diag));
    if (arrival->handle == POOL_NONE && supply->roster.records.count >= SUPPLY_DRIVERS_MAX)
        return FAIL(diag, ERR_UNAVAILABLE, "driver_uuid: the limit of %d drivers is reached",
                    SUPPLY_DRIVERS_MAX);

    struct slice name = ping->category;
    if (name.len == 0)
        name = categories_name(&supply->categories, CATEGORY_DEFAULT);
    uint16_t category;
    TRY(join_category(supply, name, &category, diag));

    if (arrival->handle == POOL_NONE)
        arrival->handle = roster_add(&supply->roster, ping->driver, arrival->hash);
    roster_at(&supply->roster, arrival->handle)->category = category;
    record(supply, arrival->handle, ping, arrival->fix);
    arrival->is_taken = arrival->moved = true;
    return OK;
}

static enum err apply_next(struct supply *supply, int64_t now_ms, struct arrival *arrival,
                           struct diag *diag)
{
    const struct ping *ping = arrival->ping;
    struct driver *driver = roster_at(&supply->roster, arrival->handle);
    bool new_category =
        ping->category.len > 0 &&
        !slice_eq(ping->category, categories_name(&supply->categories, driver->category));
    if (new_category)
        TRY(check_category(ping->category, diag));
    if (is_overtaken(supply, now_ms, driver, ping->at_ms))
        return OK;

    struct fix fix = arrival->fix;
    bool plausible = is_plausible(supply, driver, fix);
    if (ping->status == DRIVER_OFFLINE) {
        /* It counts wherever it claims to be, and bars every stamp that came before it. */
        fix.at = plausible ? fix.at : driver->at;
        fix.at_ms = ping->at_ms == 0 ? MAX(fix.at_ms, driver->at_ms) : fix.at_ms;
    } else if (!plausible) {
        return refuse_jump(driver, fix, diag);
    }

    if (new_category) {
        uint16_t category;
        TRY(join_category(supply, ping->category, &category, diag));
        categories_leave(&supply->categories, driver->category);
        driver->category = category;
    }
    record(supply, arrival->handle, ping, fix);
    arrival->is_taken = true;
    arrival->moved = plausible;
    return OK;
}

/* Whether no other supply can know anything of this driver that matters. */
static bool is_settled(const struct supply *supply, const struct driver *driver)
{
    int64_t age_ms = supply->steady_ms - driver->seen_ms;
    return age_ms < supply->ttl_ms && driver->seen_ms >= supply->doubted_ms &&
           (driver->residence == AT_HOME ||
            (driver->residence == ARRIVING && age_ms >= 2 * (int64_t)LEAVING_MS));
}

static enum err apply(struct supply *supply, int64_t now_ms, struct arrival *arrival, size_t index,
                      const struct ping_listener *listener, struct diag *diag)
{
    TRY(read_fix(arrival->ping, now_ms, &arrival->fix, diag));
    arrival->handle = supply_recall(supply, arrival->ping->driver, arrival->hash);
    const struct driver *driver =
        arrival->handle != POOL_NONE ? roster_at(&supply->roster, arrival->handle) : NULL;
    bool is_known = driver != NULL && driver->has_fix;
    if (listener->stranger != NULL && !(is_known && is_settled(supply, driver))) {
        listener->stranger(listener->context, index);
        return OK;
    }
    return is_known ? apply_next(supply, now_ms, arrival, diag)
                    : apply_first(supply, arrival, diag);
}

static void take(struct supply *supply, int64_t now_ms, struct arrival *arrival, size_t index,
                 const struct ping_listener *listener)
{
    static const struct ping_listener nobody;
    listener = listener != NULL ? listener : &nobody;
    struct diag diag;
    enum err err = apply(supply, now_ms, arrival, index, listener, &diag);
    if (err != OK && listener->refused != NULL)
        listener->refused(listener->context, index, err, diag.text);
    if (arrival->moved && listener->held_moved != NULL &&
        roster_at(&supply->roster, arrival->handle)->held)
        listener->held_moved(listener->context, arrival->ping->driver, arrival->fix.at,
                             arrival->fix.at_ms);
}

struct driver *supply_take(struct supply *supply, int64_t now_ms, const struct ping *ping,
                           const struct ping_listener *listener)
{
    struct arrival arrival = {.ping = ping, .hash = roster_hash(&supply->roster, ping->driver)};
    take(supply, now_ms, &arrival, 0, listener);
    return arrival.is_taken ? roster_at(&supply->roster, arrival.handle) : NULL;
}

/* A ping touches four lines of memory, each found through the one before: the id's slot, the
 * record, its tile, its mark. Taking each step for the whole group lets the misses overlap. */
static void prefetch(const struct supply *supply, const struct arrival *arrivals, size_t count)
{
    const struct roster *roster = &supply->roster;
    const struct driver *drivers[PREFETCH_GROUP];
    size_t known = 0, listed = 0;

    for (size_t i = 0; i < count; i++)
        table_prefetch(&roster->by_id, arrivals[i].hash);
    for (size_t i = 0; i < count; i++) {
        uint32_t handle = table_first(&roster->by_id, arrivals[i].hash);
        if (handle != POOL_NONE) {
            roster_prefetch(roster, handle);
            drivers[known++] = roster_at(roster, handle);
        }
    }
    for (size_t i = 0; i < known; i++) {
        if (drivers[i]->tile != POOL_NONE) {
            __builtin_prefetch(grid_tile_of(&supply->grid, drivers[i]));
            drivers[listed++] = drivers[i];
        }
    }
    for (size_t i = 0; i < listed; i++)
        __builtin_prefetch(&grid_tile_of(&supply->grid, drivers[i])->marks[drivers[i]->place]);
}

void supply_ping(struct supply *supply, int64_t now_ms, const struct ping *pings, size_t count,
                 const struct ping_listener *listener)
{
    supply_tick(supply, now_ms);
    for (size_t first = 0; first < count; first += PREFETCH_GROUP) {
        struct arrival arrivals[PREFETCH_GROUP];
        size_t size = MIN(count - first, PREFETCH_GROUP);
        for (size_t i = 0; i < size; i++) {
            const struct ping *ping = &pings[first + i];
            arrivals[i] =
                (struct arrival){.ping = ping, .hash = roster_hash(&supply->roster, ping->driver)};
        }
        prefetch(supply, arrivals, size);
        for (size_t i = 0; i < size; i++)
            take(supply, now_ms, &arrivals[i], first + i, listener);
    }
}
