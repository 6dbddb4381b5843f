#include "supply/pool.h"

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

/* A slab takes memory page by page, as it fills. Huge pages made pings no faster, since prefetching
 * hides the TLB misses, and faulting one in stalled a call for up to 17 ms. */
enum { SLAB_BYTES = 1 << 20 };

void pool_fini(struct pool *pool)
{
    for (size_t i = 0; i < pool->slabs.len; i++)
        free(pool->slabs.items[i].records);
    free(pool->slabs.items);
}

static bool is_full(const struct pool_slab *slab)
{
    return slab->used == 1U << POOL_INDEX_BITS || (slab->used + 1) * slab->stride > SLAB_BYTES;
}

static uint32_t take_new(struct pool *pool, struct pool_class *class, uint32_t stride)
{
    if (class->open_slab == 0 || is_full(&pool->slabs.items[class->open_slab - 1])) {
        char *records = mem_alloc_lines(SLAB_BYTES);
        *VEC_PUSH(&pool->slabs) = (struct pool_slab){.records = records, .stride = stride};
        ASSERT(pool->slabs.len < 1U << (32 - POOL_INDEX_BITS));
        class->open_slab = (uint32_t)pool->slabs.len;
    }
    pool->peak++;
    return class->open_slab << POOL_INDEX_BITS | pool->slabs.items[class->open_slab - 1].used++;
}

uint32_t pool_take(struct pool *pool, size_t size)
{
    ASSERT(size > 0 && size <= POOL_RECORD_MAX);
    uint32_t grains = (uint32_t)(size + POOL_GRAIN - 1) / POOL_GRAIN;
    struct pool_class *class = &pool->classes[grains];
    pool->count++;

    uint32_t handle = class->first_free;
    if (handle == POOL_NONE)
        handle = take_new(pool, class, grains * POOL_GRAIN);
    else
        memcpy(&class->first_free, pool_at(pool, handle), sizeof handle);
    memset(pool_at(pool, handle), 0, grains * POOL_GRAIN);
    return handle;
}

void pool_give(struct pool *pool, uint32_t handle)
{
    uint32_t stride = pool_slab_of(pool, handle)->stride;
    struct pool_class *class = &pool->classes[stride / POOL_GRAIN];
    void *record = pool_at(pool, handle);
    memset(record, 0, stride);
    memcpy(record, &class->first_free, sizeof handle);
    class->first_free = handle;
    pool->count--;
}
