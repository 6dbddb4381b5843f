#include "node/surge_log.h"

#include "base/system.h"
#include "trip/request.h"

enum { HEXES_MAX = 1000000 };

struct surge_log {
    struct surge *table;
    struct bulletin *bulletin;
};

static struct slice bytes_of(struct surge_changes changes)
{
    return (struct slice){(const char *)changes.items, changes.len * sizeof *changes.items};
}

static struct surge_changes changes_of(struct slice bytes)
{
    return (struct surge_changes){(void *)bytes.data, bytes.len / sizeof(struct surge_change)};
}

static enum err parse(yyjson_val *body, struct arena *arena, struct slice *change,
                      struct diag *diag)
{
    struct surge_changes changes;
    TRY(surge_changes_parse(yyjson_obj_get(body, "multipliers"), 0, arena, &changes, diag));
    *change = bytes_of(changes);
    return OK;
}

static void word(struct buf *out, struct slice change)
{
    surge_changes_put(json_key(out, "multipliers"), changes_of(change));
}

static void apply(void *table, uint64_t ref, struct slice change)
{
    struct surge_changes changes = changes_of(change);
    for (size_t i = 0; i < changes.len; i++)
        surge_apply(table, ref, &changes.items[i]);
}

static uint64_t oldest(const void *table)
{
    return surge_oldest(table);
}

static void sweep(void *table)
{
    surge_sweep(table, system_epoch_ms());
}

struct surge_log *surge_log_open(uv_loop_t *loop, struct store *store)
{
    static const struct bulletin_kind kind = {
        SLICE_INIT(SURGE_COLUMN), parse, word, apply, oldest, sweep};
    struct surge_log *log = NEW(struct surge_log);
    log->table = surge_new(system_random());
    log->bulletin = bulletin_open(loop, store, &kind, log->table);
    return log;
}

void surge_log_close(struct surge_log *log)
{
    bulletin_close(log->bulletin);
}

void surge_log_free(struct surge_log *log)
{
    surge_free(log->table);
    free(log->bulletin);
    free(log);
}

uint32_t surge_log_at(const struct surge_log *log, struct hex hex, int64_t now_ms)
{
    uint32_t surge = surge_at(log->table, hex, now_ms);
    return MAX(surge, SURGE_NONE);
}

enum err surge_log_put(struct surge_log *log, struct surge_changes changes,
                       void (*done)(void *context, enum err err, const char *detail), void *context,
                       struct diag *diag)
{
    size_t newcomers = 0;
    for (size_t i = 0; i < changes.len; i++)
        newcomers += !surge_has(log->table, changes.items[i].hex);
    if (newcomers > 0 && surge_count(log->table) + newcomers > HEXES_MAX)
        return FAIL(diag, ERR_UNAVAILABLE,
                    "multipliers: at most %d hexagons may have one at a time", HEXES_MAX);
    return bulletin_post(log->bulletin, bytes_of(changes), done, context, diag);
}
