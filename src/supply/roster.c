#include "supply/roster.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert((int)TABLE_NONE == (int)POOL_NONE, "a missing value must be a missing handle");

void roster_init(struct roster *roster, uint64_t seed)
{
    *roster = (struct roster){.seed = seed};
    table_init(&roster->by_id);
}

void roster_fini(struct roster *roster)
{
    table_fini(&roster->by_id);
    pool_fini(&roster->records);
}

uint32_t roster_hash(const struct roster *roster, struct slice id)
{
    /* Longer ids are never added, so any hash will do for them. */
    return (uint32_t)XXH3_64bits_withSeed(id.data, MIN(id.len, DRIVER_ID_MAX), roster->seed);
}

uint32_t roster_find(const struct roster *roster, struct slice id, uint32_t hash)
{
    struct table_probe probe = table_probe(&roster->by_id, hash);
    uint32_t handle;
    do
        handle = table_next(&probe);
    while (handle != POOL_NONE && !slice_eq(driver_id(roster_at(roster, handle)), id));
    return handle;
}

uint32_t roster_add(struct roster *roster, struct slice id, uint32_t hash)
{
    ASSERT(id.len > 0 && id.len <= DRIVER_ID_MAX);
    uint32_t handle = pool_take(&roster->records, offsetof(struct driver, id) + id.len);
    struct driver *driver = roster_at(roster, handle);
    driver->id_len = (uint8_t)id.len;
    memcpy(driver->id, id.data, id.len);
    table_insert(&roster->by_id, hash, handle);
    return handle;
}

void roster_remove(struct roster *roster, uint32_t handle)
{
    table_remove(&roster->by_id, roster_hash(roster, driver_id(roster_at(roster, handle))), handle);
    pool_give(&roster->records, handle);
}
