/* Every driver that supply remembers, by id or by handle. */
#pragma once

#include "supply/driver.h"
#include "supply/pool.h"
#include "supply/table.h"

struct roster {
    struct pool records;
    struct table by_id;
    uint64_t seed;
};

void roster_init(struct roster *roster, uint64_t seed);
void roster_fini(struct roster *roster);

uint32_t roster_hash(const struct roster *roster, struct slice id);

/* The driver's handle, or POOL_NONE. */
uint32_t roster_find(const struct roster *roster, struct slice id, uint32_t hash);

/* Adds a record that is blank but for its id, which is new and of a valid length. */
uint32_t roster_add(struct roster *roster, struct slice id, uint32_t hash);

void roster_remove(struct roster *roster, uint32_t handle);

static inline struct driver *roster_at(const struct roster *roster, uint32_t handle)
{
    return pool_at(&roster->records, handle);
}

static inline void roster_prefetch(const struct roster *roster, uint32_t handle)
{
    const char *record = pool_at(&roster->records, handle);
    __builtin_prefetch(record);
    __builtin_prefetch(record + pool_slab_of(&roster->records, handle)->stride - 1);
}
