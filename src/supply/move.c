/* A driver's move from one supply to another.
 *
 * Both judge the ping by the same record, so they agree on whether the driver has moved, and the
 * rules for stragglers and jumps hold across the border as they do within it. */
#include "supply/state.h"

struct driver_record supply_record(const struct supply *supply, const struct driver *driver,
                                   int64_t steady_ms)
{
    struct driver_record record = {
        .age_ms = (int32_t)MIN(steady_ms - driver->seen_ms, INT32_MAX),
        .has_left = driver->left,
        .is_home = driver->residence < LEAVING,
        .has_jump = driver->has_jump,
        .jump = driver->jump,
        .jump_after_ms = driver->jump_after_ms,
    };
    supply_describe(supply, driver, 0, &record.last);
    return record;
}

static bool is_fit(const struct driver_record *record)
{
    const struct sighting *last = &record->last;
    return last->driver.len > 0 && last->driver.len <= DRIVER_ID_MAX &&
           slice_is_utf8(last->driver) && last->category.len > 0 &&
           last->category.len <= CATEGORY_MAX && slice_is_utf8(last->category) &&
           (unsigned)last->status <= DRIVER_OFFLINE && record->age_ms >= 0 &&
           point_is_valid(last->at);
}

static bool is_news(const struct supply *supply, uint32_t handle,
                    const struct driver_record *record)
{
    const struct driver *driver = roster_at(&supply->roster, handle);
    if (!driver->has_fix)
        return true;
    struct driver_record ours = supply_record(supply, driver, supply->steady_ms);
    return driver_record_is_better(record, &ours);
}

static void copy_in(struct supply *supply, const struct driver_record *record,
                    enum residence residence)
{
    if (!is_fit(record))
        return;
    const struct sighting *last = &record->last;
    uint32_t hash = roster_hash(&supply->roster, last->driver);
    uint32_t handle = supply_recall(supply, last->driver, hash);
    bool is_wanted = handle == POOL_NONE ? supply->roster.records.count < SUPPLY_DRIVERS_MAX
                                         : is_news(supply, handle, record);
    uint16_t category;
    if (!is_wanted || !categories_join(&supply->categories, last->category, &category))
        return;

    if (handle == POOL_NONE)
        handle = roster_add(&supply->roster, last->driver, hash);
    struct driver *driver = roster_at(&supply->roster, handle);
    if (driver->has_fix)
        categories_leave(&supply->categories, driver->category);
    driver->category = category;
    driver->at = last->at;
    driver->at_ms = last->at_ms;
    driver->seen_ms = supply->steady_ms - record->age_ms;
    driver->bearing = motion_pack(last->bearing_deg);
    driver->speed = motion_pack(last->speed_mps);
    driver->jump = record->jump;
    driver->jump_after_ms = record->jump_after_ms;
    driver->note = MAX(driver->note, last->note);
    driver->status = last->status;
    driver->residence = residence;
    driver->has_fix = true;
    driver->has_jump = record->has_jump;
    driver->left = record->has_left;
    supply_refile(supply, handle);
}

void supply_adopt(struct supply *supply, int64_t now_ms, const struct driver_record *record)
{
    supply_tick(supply, now_ms);
    /* It may be an old copy, so it must not bring back a driver whom we saw go elsewhere. */
    uint32_t handle = roster_find(&supply->roster, record->last.driver,
                                  roster_hash(&supply->roster, record->last.driver));
    const struct driver *known = handle != POOL_NONE ? roster_at(&supply->roster, handle) : NULL;
    if (known == NULL || !known->has_fix || known->at_ms <= record->last.at_ms)
        copy_in(supply, record, AT_HOME);
}

void supply_doubt(struct supply *supply, int64_t now_ms)
{
    supply_tick(supply, now_ms);
    supply->doubted_ms = supply->steady_ms;
}

void supply_yield(struct supply *supply, int64_t now_ms, const struct ping *ping,
                  void (*tell)(void *context, const struct driver_record *record), void *context)
{
    supply_tick(supply, now_ms);
    uint32_t handle =
        supply_recall(supply, ping->driver, roster_hash(&supply->roster, ping->driver));
    if (handle == POOL_NONE || !roster_at(&supply->roster, handle)->has_fix)
        return;
    struct driver_record record =
        supply_record(supply, roster_at(&supply->roster, handle), supply->steady_ms);
    tell(context, &record);
    struct driver *driver = supply_take(supply, now_ms, ping, NULL);
    if (driver != NULL)
        driver->residence = record.is_home ? LEAVING : AWAY;
}

void supply_receive(struct supply *supply, int64_t now_ms, const struct ping *ping,
                    const struct driver_record *theirs, const struct ping_listener *listener)
{
    supply_tick(supply, now_ms);
    if (theirs != NULL)
        copy_in(supply, theirs, AWAY);
    struct driver *driver = supply_take(supply, now_ms, ping, listener);
    if (driver != NULL && theirs != NULL && theirs->is_home)
        driver->residence = ARRIVING;
}
