#include "cluster/redis_loader.h"

#include "base/system.h"
#include "cluster/redis_limits.h"

void redis_loader_fini(struct redis_loader *loader)
{
    free(loader->waiting.items);
}

static void queue_areas(const struct redis_scan *scan, const struct redis_page *page)
{
    struct redis_loader *loader = scan->context;
    for (size_t i = 0; i < page->count && loader->waiting.len < AREA_COUNT; i++) {
        struct area area;
        if (area_parse(redis_text(page->items[2 * i]), &area) &&
            redis_scope_owns(scan->scope, area))
            *VEC_PUSH(&loader->waiting) = area;
    }
}

static void adopt_records(const struct redis_scan *scan, const struct redis_page *page)
{
    if (!redis_scope_owns(scan->scope, scan->area))
        return;
    int64_t now_ms = system_epoch_ms();
    for (size_t i = 0; i < page->count; i++) {
        struct driver_record record;
        if (redis_record_parse(redis_text(page->items[2 * i]), redis_text(page->items[2 * i + 1]),
                               page->now_ms, &record) &&
            record.age_ms < scan->scope->ttl_ms &&
            area_of(record.last.at).index == scan->area.index)
            supply_adopt(scan->scope->supply, now_ms, &record);
    }
}

static void on_ended(const struct redis_scan *scan, bool is_whole)
{
    struct redis_loader *loader = scan->context;
    loader->scan_count--;
    loader->has_failed |= !is_whole;
}

static void read_key(struct redis_loader *loader, enum redis_kind kind, struct area area)
{
    loader->scan_count++;
    redis_scan_start(&(struct redis_scan){loader->scope, kind, area,
                                          kind == REDIS_INDEX ? queue_areas : adopt_records,
                                          on_ended, loader});
}

void redis_loader_start(struct redis_loader *loader)
{
    loader->waiting.len = 0;
    loader->has_failed = false;
    read_key(loader, REDIS_INDEX, (struct area){0});
}

bool redis_loader_step(struct redis_loader *loader)
{
    size_t room = REDIS_LOADS_MAX - MIN(loader->scan_count, REDIS_LOADS_MAX);
    for (; room > 0 && loader->waiting.len > 0; room--)
        read_key(loader, REDIS_RECORDS, loader->waiting.items[--loader->waiting.len]);
    return loader->scan_count > 0 || loader->waiting.len > 0;
}
