#include "supply/table.h"

#include "base/macros.h"
#include "base/mem.h"

static struct table_shard *shard_of(struct table *table, uint32_t hash)
{
    return &table->shards[hash >> (32 - TABLE_SHARD_BITS)];
}

static struct table_shard shard_new(uint32_t size)
{
    return (struct table_shard){.slots = mem_zalloc(size, sizeof(struct table_slot)), .size = size};
}

void table_init(struct table *table)
{
    /* Shards fill at one pace. Starting at different sizes, they grow at different times. */
    for (uint32_t i = 0; i < ARRAY_LEN(table->shards); i++)
        table->shards[i] = shard_new(16 + i % 8);
}

void table_fini(struct table *table)
{
    for (size_t i = 0; i < ARRAY_LEN(table->shards); i++)
        free(table->shards[i].slots);
}

static void put(struct table_shard *shard, struct table_slot slot)
{
    uint32_t at = table_home(shard, slot.hash);
    while (shard->slots[at].value != TABLE_NONE)
        at = table_after(shard, at);
    shard->slots[at] = slot;
    shard->count++;
}

static void grow(struct table_shard *shard)
{
    struct table_shard old = *shard;
    *shard = shard_new(old.size + old.size / 2);
    for (uint32_t i = 0; i < old.size; i++)
        if (old.slots[i].value != TABLE_NONE)
            put(shard, old.slots[i]);
    free(old.slots);
}

void table_insert(struct table *table, uint32_t hash, uint32_t value)
{
    struct table_shard *shard = shard_of(table, hash);
    /* Past three quarters full, linear probing slows sharply. */
    if (shard->count >= shard->size / 4 * 3)
        grow(shard);
    put(shard, (struct table_slot){hash, value});
}

static uint32_t steps_between(const struct table_shard *shard, uint32_t from, uint32_t to)
{
    return to >= from ? to - from : to + shard->size - from;
}

/* Leaves no tombstone: each later slot of the run moves back, unless that is before its home. */
void table_remove(struct table *table, uint32_t hash, uint32_t value)
{
    struct table_shard *shard = shard_of(table, hash);
    struct table_slot *slots = shard->slots;
    uint32_t hole = table_home(shard, hash);
    for (; slots[hole].value != value; hole = table_after(shard, hole))
        ASSERT(slots[hole].value != TABLE_NONE);

    for (uint32_t at = table_after(shard, hole); slots[at].value != TABLE_NONE;
         at = table_after(shard, at)) {
        uint32_t home = table_home(shard, slots[at].hash);
        if (steps_between(shard, home, at) >= steps_between(shard, hole, at)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole] = (struct table_slot){0};
    shard->count--;
}
