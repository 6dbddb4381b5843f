/* An open-addressed table from 32-bit hashes to 32-bit values, with linear probing.
 *
 * The top bits of a hash pick one of many shards, and each shard grows by itself, so no call
 * rehashes more than a sliver of the whole. Keys stay with the caller, who looks at each value
 * filed under a hash. Hashes must be seeded. */
#pragma once

#include <stdint.h>

enum {
    TABLE_NONE, /* Not a value. */
    TABLE_SHARD_BITS = 9,
};

struct table_slot {
    uint32_t hash, value;
};

struct table_shard {
    struct table_slot *slots;
    uint32_t size, count;
};

struct table {
    struct table_shard shards[1 << TABLE_SHARD_BITS];
};

void table_init(struct table *table);
void table_fini(struct table *table);
void table_insert(struct table *table, uint32_t hash, uint32_t value);

/* The pair must be in the table. */
void table_remove(struct table *table, uint32_t hash, uint32_t value);

/* A look-up in progress, valid until the table changes. */
struct table_probe {
    const struct table_shard *shard;
    uint32_t hash, at;
};

static inline uint32_t table_home(const struct table_shard *shard, uint32_t hash)
{
    return (uint32_t)((uint64_t)(hash << TABLE_SHARD_BITS) * shard->size >> 32);
}

static inline uint32_t table_after(const struct table_shard *shard, uint32_t at)
{
    return at + 1 < shard->size ? at + 1 : 0;
}

static inline struct table_probe table_probe(const struct table *table, uint32_t hash)
{
    const struct table_shard *shard = &table->shards[hash >> (32 - TABLE_SHARD_BITS)];
    return (struct table_probe){shard, hash, table_home(shard, hash)};
}

/* The next value with the probe's hash, or TABLE_NONE. */
static inline uint32_t table_next(struct table_probe *probe)
{
    for (;;) {
        struct table_slot slot = probe->shard->slots[probe->at];
        probe->at = table_after(probe->shard, probe->at);
        if (slot.hash == probe->hash || slot.value == TABLE_NONE)
            return slot.value;
    }
}

static inline uint32_t table_first(const struct table *table, uint32_t hash)
{
    struct table_probe probe = table_probe(table, hash);
    return table_next(&probe);
}

static inline void table_prefetch(const struct table *table, uint32_t hash)
{
    struct table_probe probe = table_probe(table, hash);
    __builtin_prefetch(&probe.shard->slots[probe.at]);
}
