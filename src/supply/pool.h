/* Small records that never move, named by 32-bit handles, with no overhead of their own.
 *
 * They are cut from slabs, each of one record size. A freed record waits for the next one of its
 * size; slabs are kept to the end. */
#pragma once

#include <stdint.h>

#include "base/mem.h"

enum {
    POOL_NONE, /* Not a handle. */
    POOL_GRAIN = 8,
    POOL_RECORD_MAX = 120,
    POOL_INDEX_BITS = 16, /* A handle is the slab's number from 1, then the index within it. */
};

struct pool_slab {
    char *records;
    uint32_t stride, used;
};

/* Zeroed, it is empty. */
struct pool {
    VEC(struct pool_slab) slabs;
    struct pool_class {
        uint32_t first_free; /* A handle. Each free record starts with the next. */
        uint32_t open_slab;  /* A number from 1. */
    } classes[POOL_RECORD_MAX / POOL_GRAIN + 1];
    size_t count; /* Records in use. */
    size_t peak;  /* Records in use or free. */
};

void pool_fini(struct pool *pool);

/* A zeroed record. */
uint32_t pool_take(struct pool *pool, size_t size);

/* Zeroes all of the record but its first four bytes, which is how a walk can tell it is free. */
void pool_give(struct pool *pool, uint32_t handle);

static inline const struct pool_slab *pool_slab_of(const struct pool *pool, uint32_t handle)
{
    return &pool->slabs.items[(handle >> POOL_INDEX_BITS) - 1];
}

static inline uint32_t pool_index_of(uint32_t handle)
{
    return handle % (1U << POOL_INDEX_BITS);
}

static inline void *pool_at(const struct pool *pool, uint32_t handle)
{
    const struct pool_slab *slab = pool_slab_of(pool, handle);
    return slab->records + (size_t)pool_index_of(handle) * slab->stride;
}

/* The first record, in use or free, whose handle is above `after`, or POOL_NONE. Any number will
 * do for `after`. */
static inline uint32_t pool_next(const struct pool *pool, uint32_t after)
{
    uint32_t number = after >> POOL_INDEX_BITS;
    if (number - 1 < pool->slabs.len && pool_index_of(after) + 1 < pool_slab_of(pool, after)->used)
        return after + 1;
    return number < pool->slabs.len ? (number + 1) << POOL_INDEX_BITS : POOL_NONE;
}
