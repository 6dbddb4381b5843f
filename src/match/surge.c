#include "match/surge.h"

#include <h3api.h>

#include "base/list.h"
#include "base/map.h"
#include "base/timers.h"

enum { SWEEP_MAX = 4096 };

struct entry {
    struct map_link link;
    struct list by_age;
    struct timer expiry;
    uint64_t number;
    struct surge_change change;
};

struct surge {
    struct map entries;
    struct list by_age;
    struct timers expiries;
};

static struct slice key_of(const struct hex *hex)
{
    return (struct slice){(const char *)&hex->index, sizeof hex->index};
}

static struct slice entry_key(const struct map_link *link)
{
    return key_of(&CONTAINER_OF(link, const struct entry, link)->change.hex);
}

static struct entry *find(const struct surge *surge, struct hex hex)
{
    struct map_link *link = map_find(&surge->entries, key_of(&hex));
    return link != NULL ? CONTAINER_OF(link, struct entry, link) : NULL;
}

struct surge *surge_new(uint64_t seed)
{
    struct surge *surge = NEW(struct surge);
    map_init(&surge->entries, entry_key, seed);
    list_init(&surge->by_age);
    return surge;
}

static void free_entry(struct map_link *link)
{
    free(CONTAINER_OF(link, struct entry, link));
}

void surge_free(struct surge *surge)
{
    timers_fini(&surge->expiries);
    map_fini(&surge->entries, free_entry);
    free(surge);
}

bool surge_takes_hex(struct hex hex)
{
    return isValidCell(hex.index) && getResolution(hex.index) >= SURGE_RESOLUTION_MIN &&
           getResolution(hex.index) <= HEX_RESOLUTION;
}

void surge_apply(struct surge *surge, uint64_t number, const struct surge_change *change)
{
    struct entry *entry = find(surge, change->hex);
    if (entry == NULL) {
        entry = NEW(struct entry);
        entry->change.hex = change->hex;
        map_insert(&surge->entries, &entry->link);
    } else {
        list_remove(&entry->by_age);
    }
    entry->number = number;
    entry->change = *change;
    list_push(&surge->by_age, &entry->by_age);
    timers_set(&surge->expiries, &entry->expiry, change->expires_ms);
}

uint32_t surge_at(const struct surge *surge, struct hex hex, int64_t now_ms)
{
    for (int resolution = HEX_RESOLUTION;
         resolution >= SURGE_RESOLUTION_MIN && surge->entries.count > 0; resolution--) {
        H3Error error = cellToParent(hex.index, resolution, &hex.index);
        ASSERT(error == E_SUCCESS);
        const struct entry *entry = find(surge, hex);
        if (entry != NULL && now_ms < entry->change.expires_ms)
            return entry->change.multiplier;
    }
    return 0;
}

void surge_sweep(struct surge *surge, int64_t now_ms)
{
    struct timer *expiry;
    for (int i = 0; i < SWEEP_MAX && (expiry = timers_pop(&surge->expiries, now_ms)) != NULL; i++) {
        struct entry *entry = CONTAINER_OF(expiry, struct entry, expiry);
        map_remove(&surge->entries, &entry->link);
        list_remove(&entry->by_age);
        free(entry);
    }
}

bool surge_has(const struct surge *surge, struct hex hex)
{
    return find(surge, hex) != NULL;
}

size_t surge_count(const struct surge *surge)
{
    return surge->entries.count;
}

uint64_t surge_oldest(const struct surge *surge)
{
    return list_is_empty(&surge->by_age)
               ? UINT64_MAX
               : CONTAINER_OF(surge->by_age.next, struct entry, by_age)->number;
}
