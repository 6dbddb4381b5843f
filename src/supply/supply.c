/* A driver's life apart from pings: holds, expiry, and being looked up. */
#include "supply/state.h"

enum {
    /* A clock that goes back by less than this is merely waited for. Callers read it at slightly
     * different moments, and counting each such slip as a step would make ages run fast. */
    CLOCK_SLIP_MAX_MS = 1000,

    /* An expired driver keeps category, status and note through a tunnel: for this many ttls
     * more, which by default is also the most. */
    LINGER_TTLS = 6,
    LINGER_MAX_MS = 60000,

    /* A sweep comes round in this many calls, unless a limit below holds it back. Visits take
     * about 3 ns and removals up to 400, which keeps a call near a millisecond. */
    SWEEP_CALLS = 32,
    SWEEP_VISITS_MIN = 256,
    SWEEP_VISITS_MAX = 32768,
    SWEEP_REMOVALS_MAX = 4096,

    WALK_VISITS_MAX = 32768,
};

struct supply *supply_new(const struct supply_options *options)
{
    ASSERT(options->ttl_ms > 0);
    struct rng seeds = {options->seed};
    struct supply *supply = NEW(struct supply);
    supply->ttl_ms = options->ttl_ms;
    roster_init(&supply->roster, rng_next(&seeds));
    grid_init(&supply->grid, rng_next(&seeds));
    categories_init(&supply->categories, options->default_category, rng_next(&seeds));
    supply->sieve = sieve_pick();
    supply->shortlist.rng.state = rng_next(&seeds);
    return supply;
}

void supply_free(struct supply *supply)
{
    if (supply == NULL)
        return;
    shortlist_fini(&supply->shortlist);
    categories_fini(&supply->categories);
    grid_fini(&supply->grid);
    roster_fini(&supply->roster);
    free(supply);
}

static int64_t steady_ms_at(const struct supply *supply, int64_t now_ms)
{
    return MAX(supply->steady_ms, now_ms + supply->stepped_back_ms);
}

void supply_tick(struct supply *supply, int64_t now_ms)
{
    supply->steady_ms = steady_ms_at(supply, now_ms);
    if (supply->steady_ms - (now_ms + supply->stepped_back_ms) > CLOCK_SLIP_MAX_MS)
        supply->stepped_back_ms = supply->steady_ms - now_ms;
}

static bool is_forgotten(const struct supply *supply, const struct driver *driver)
{
    if (driver->held)
        return false;
    int64_t age_ms = supply->steady_ms - driver->seen_ms;
    /* OFFLINE must outlast every older ping that could still pass for recent. */
    if (driver->status == DRIVER_OFFLINE && age_ms <= 2 * (int64_t)STAMP_SKEW_MAX_MS)
        return false;
    int64_t expired_ms = age_ms - supply->ttl_ms;
    return expired_ms >= LINGER_MAX_MS || expired_ms / LINGER_TTLS >= supply->ttl_ms;
}

static void forget(struct supply *supply, uint32_t handle)
{
    struct driver *driver = roster_at(&supply->roster, handle);
    grid_unlist(&supply->grid, &supply->roster, driver);
    if (driver->has_fix)
        categories_leave(&supply->categories, driver->category);
    roster_remove(&supply->roster, handle);
}

uint32_t supply_recall(struct supply *supply, struct slice id, uint32_t hash)
{
    uint32_t handle = roster_find(&supply->roster, id, hash);
    if (handle == POOL_NONE || !is_forgotten(supply, roster_at(&supply->roster, handle)))
        return handle;
    forget(supply, handle);
    return POOL_NONE;
}

void supply_refile(struct supply *supply, uint32_t handle)
{
    struct driver *driver = roster_at(&supply->roster, handle);
    if (driver->status == DRIVER_AVAILABLE && !driver->held &&
        supply_is_fresh(supply, driver, supply->steady_ms))
        grid_list(&supply->grid, &supply->roster, handle);
    else
        grid_unlist(&supply->grid, &supply->roster, driver);
}

void supply_leave(struct supply *supply, int64_t now_ms, struct slice driver)
{
    supply_tick(supply, now_ms);
    uint32_t handle = supply_recall(supply, driver, roster_hash(&supply->roster, driver));
    if (handle == POOL_NONE)
        return;
    roster_at(&supply->roster, handle)->left = true;
    supply_refile(supply, handle);
}

void supply_hold(struct supply *supply, struct slice driver)
{
    if (driver.len == 0 || driver.len > DRIVER_ID_MAX)
        return; /* No ping can name such a driver. */
    uint32_t hash = roster_hash(&supply->roster, driver);
    uint32_t handle = supply_recall(supply, driver, hash);
    if (handle == POOL_NONE)
        handle = roster_add(&supply->roster, driver, hash);
    roster_at(&supply->roster, handle)->held = true;
    supply_refile(supply, handle);
}

void supply_release(struct supply *supply, struct slice driver, uint32_t note)
{
    uint32_t handle = supply_recall(supply, driver, roster_hash(&supply->roster, driver));
    if (handle == POOL_NONE)
        return;
    struct driver *record = roster_at(&supply->roster, handle);
    record->held = false;
    if (note != 0)
        record->note = note;
    if (!record->has_fix)
        record->seen_ms = supply->steady_ms; /* The note waits a while for a first ping. */
    supply_refile(supply, handle);
}

/* Returns whether there was anything to remove. */
static bool sweep_one(struct supply *supply, uint32_t handle)
{
    struct driver *driver = roster_at(&supply->roster, handle);
    if (driver->id_len == 0 || supply_is_fresh(supply, driver, supply->steady_ms))
        return false;
    if (is_forgotten(supply, driver)) {
        forget(supply, handle);
        return true;
    }
    bool was_listed = driver->tile != POOL_NONE;
    grid_unlist(&supply->grid, &supply->roster, driver);
    return was_listed;
}

void supply_sweep(struct supply *supply, int64_t now_ms)
{
    supply_tick(supply, now_ms);
    const struct pool *records = &supply->roster.records;
    size_t visits = MIN(SWEEP_VISITS_MIN + records->peak / SWEEP_CALLS, SWEEP_VISITS_MAX);
    for (size_t removals = 0; visits > 0 && removals < SWEEP_REMOVALS_MAX; visits--) {
        supply->swept = pool_next(records, supply->swept);
        if (supply->swept == POOL_NONE)
            return;
        removals += sweep_one(supply, supply->swept);
    }
}

static bool describe_if_fresh(const struct supply *supply, int64_t now_ms, uint32_t handle,
                              struct sighting *out)
{
    const struct driver *driver = roster_at(&supply->roster, handle);
    if (!supply_is_fresh(supply, driver, steady_ms_at(supply, now_ms)))
        return false;
    supply_describe(supply, driver, 0, out);
    return true;
}

bool supply_find(const struct supply *supply, int64_t now_ms, struct slice driver,
                 struct sighting *out)
{
    uint32_t handle = roster_find(&supply->roster, driver, roster_hash(&supply->roster, driver));
    return handle != POOL_NONE && describe_if_fresh(supply, now_ms, handle, out);
}

bool supply_remembers(const struct supply *supply, struct slice driver)
{
    uint32_t handle = roster_find(&supply->roster, driver, roster_hash(&supply->roster, driver));
    return handle != POOL_NONE && roster_at(&supply->roster, handle)->has_fix;
}

/* The next driver who is at home here, or NULL at the end of the roster or of `*visits`. The
 * cursor is the last handle visited. Records never move, so none is missed or met twice. */
static const struct driver *walk_on(const struct supply *supply, uint64_t *cursor, size_t *visits)
{
    while ((*visits)++ < WALK_VISITS_MAX) {
        *cursor = pool_next(&supply->roster.records, (uint32_t)MIN(*cursor, UINT32_MAX));
        if (*cursor == POOL_NONE)
            break;
        const struct driver *driver = roster_at(&supply->roster, (uint32_t)*cursor);
        if (driver->id_len > 0 && driver->has_fix && driver->residence < LEAVING)
            return driver;
    }
    return NULL;
}

size_t supply_walk(const struct supply *supply, int64_t now_ms, uint64_t *cursor,
                   struct sighting *out, size_t capacity)
{
    size_t count = 0;
    size_t visits = 0;
    while (count < capacity && walk_on(supply, cursor, &visits) != NULL)
        count += describe_if_fresh(supply, now_ms, (uint32_t)*cursor, &out[count]);
    return count;
}

size_t supply_walk_records(const struct supply *supply, int64_t now_ms, uint64_t *cursor,
                           struct driver_record *out, size_t capacity)
{
    size_t count = 0;
    size_t visits = 0;
    for (const struct driver *driver;
         count < capacity && (driver = walk_on(supply, cursor, &visits)) != NULL;)
        out[count++] = supply_record(supply, driver, steady_ms_at(supply, now_ms));
    return count;
}

struct supply_census supply_census(const struct supply *supply)
{
    return (struct supply_census){
        .remembered = supply->roster.records.count,
        .available = supply->grid.listed,
        .tiles = supply->grid.tiles.count,
        .categories = supply->categories.by_name.count,
    };
}
