#include "supply/tracker.h"

#include "supply/state.h"

/* Shadows lie as the roster's records do, slab by slab, so a walk reads both in order. */
struct shadow {
    uint32_t fingerprint;
    struct presence presence;
};

void tracker_fini(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->slabs.len; i++)
        free(tracker->slabs.items[i]);
    free(tracker->slabs.items);
}

static struct shadow *shadow_of(struct tracker *tracker, uint32_t handle)
{
    size_t slab = (handle >> POOL_INDEX_BITS) - 1;
    while (tracker->slabs.len <= slab)
        *VEC_PUSH(&tracker->slabs) = mem_zalloc(1 << POOL_INDEX_BITS, sizeof(struct shadow));
    return &tracker->slabs.items[slab][pool_index_of(handle)];
}

/* The time of the last ping is not enough: the next may come within the same millisecond. */
static uint32_t fingerprint_of(const struct driver *driver)
{
    uint64_t place = (uint64_t)(uint32_t)driver->at.lat_e7 << 32 | (uint32_t)driver->at.lng_e7;
    uint64_t stamp = (uint64_t)driver->at_ms << 16 | driver->bearing;
    uint64_t seen = (uint64_t)driver->seen_ms << 16 | driver->speed;
    uint64_t kind = (uint64_t)driver->category << 2 | driver->status;
    uint64_t sum = place * 0x9e3779b97f4a7c15 + stamp * 0xbf58476d1ce4e5b9 +
                   seen * 0x94d049bb133111eb + kind * 0xd6e8feb86659fd93;
    return (uint32_t)(sum >> 32 ^ sum);
}

static enum standing standing_of(const struct supply *supply, const struct driver *driver,
                                 int64_t steady_ms)
{
    if (!supply_is_live(supply, driver, steady_ms) || driver->residence >= LEAVING)
        return STANDING_ABSENT;
    return driver->status == DRIVER_AVAILABLE && !driver->held ? STANDING_AVAILABLE : STANDING_BUSY;
}

/* Returns whether there is anything to tell. */
static bool look(const struct supply *supply, int64_t steady_ms, uint32_t handle,
                 struct shadow *shadow, struct glance *out)
{
    const struct driver *driver = roster_at(&supply->roster, handle);
    enum standing standing = standing_of(supply, driver, steady_ms);
    struct shadow was = *shadow, is = {0};
    if (standing != STANDING_ABSENT)
        is = (struct shadow){fingerprint_of(driver), {area_of(driver->at).index, standing}};
    else if (was.presence.standing == STANDING_ABSENT)
        return false;
    *shadow = is;
    *out = (struct glance){
        .was = was.presence,
        .is = is.presence,
        .handle = handle,
        .age_ms = (int32_t)MIN(steady_ms - driver->seen_ms, INT32_MAX),
        .has_changed = memcmp(&was, &is, sizeof is) != 0,
    };
    return driver->id_len > 0;
}

size_t tracker_walk(struct tracker *tracker, const struct supply *supply, int64_t now_ms,
                    struct glance *out, size_t capacity)
{
    int64_t steady_ms = MAX(supply->steady_ms, now_ms + supply->stepped_back_ms);
    uint32_t handle = tracker->cursor;
    size_t count = 0;
    while (capacity-- > 0 && (handle = pool_next(&supply->roster.records, handle)) != POOL_NONE)
        count += look(supply, steady_ms, handle, shadow_of(tracker, handle), &out[count]);
    tracker->cursor = handle;
    return count;
}

struct sighting tracker_sighting(const struct supply *supply, const struct glance *glance)
{
    struct sighting sighting;
    supply_describe(supply, roster_at(&supply->roster, glance->handle), 0, &sighting);
    return sighting;
}
