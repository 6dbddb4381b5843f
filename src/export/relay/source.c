#include "export/relay/source.h"

#include <uv.h>

#include "base/log.h"
#include "base/system.h"

enum {
    POLL_MS = 10,    /* Of the table, when there is no binlog. */
    QUIET_MS = 500,  /* Without a cell from the binlog, before we ask the table. */
    COMMIT_MS = 100, /* The binlog shows a commit a little before the table does. */
    REDIAL_MS = 1000,
    REDIAL_IN_VAIN_MS = 30000, /* When it would take an operator to change the answer. */
};

/* No column is called this, so a reading of the feed that asks for it brings no bodies. */
#define NO_BODIES SLICE("\xFF")

struct visit {
    struct source *source;
    db_visit *visit;
    void *context;
    size_t count;
    bool is_sated;
};

static int64_t after_ms(int64_t ms)
{
    return system_steady_us() + ms * 1000;
}

enum err source_open(struct source *source, const struct shards *shards, uint32_t shard,
                     struct position after, struct diag *diag)
{
    *source =
        (struct source){after, .url = shards->links[shard].url, .mysql = &shards->options.mysql,
                        .reader = {.shard = shard, .arena = &source->arena}};
    return shards_connect(shards, shard, DB_READER, &source->reader.db, diag);
}

void source_drop_binlog(struct source *source)
{
    if (source->binlog != NULL)
        binlog_close(source->binlog);
    source->binlog = NULL;
}

void source_close(struct source *source)
{
    source_drop_binlog(source);
    source->reader.db->ops->close(source->reader.db);
    reader_fini(&source->reader);
    arena_fini(&source->arena);
}

static void do_without_binlog(struct source *source, enum err err, const struct diag *why)
{
    source_drop_binlog(source);
    source->binlog_due_us = after_ms(err == ERR_UNAVAILABLE ? REDIAL_MS : REDIAL_IN_VAIN_MS);
    if (strcmp(source->excuse.text, why->text) != 0)
        LOG_INFO("shard %u: following the table, for want of the binlog: %s", source->reader.shard,
                 why->text);
    source->excuse = *why;
}

static void join_binlog(struct source *source)
{
    struct diag why;
    enum err err = binlog_open(source->url, source->mysql, &source->binlog, &why);
    if (err != OK) {
        do_without_binlog(source, err, &why);
        return;
    }
    LOG_INFO("shard %u: following the binlog", source->reader.shard);
    source->excuse.text[0] = '\0';
    source->table_due_us = 0; /* For what came meanwhile. It may be another server, too. */
}

static bool pass_on(void *context, const struct cell *cell)
{
    struct visit *visit = context;
    visit->source->at = cell_position(cell);
    visit->is_sated = !visit->visit(visit->context, cell);
    visit->is_sated |= ++visit->count == PAGE_CELLS;
    return !visit->is_sated;
}

/* The first reading checks our place. The second gives bodies as stored, so that a damaged one
 * does not take its page with it. */
static enum err read_page(struct source *source, struct visit *visit, struct diag *diag)
{
    struct db *db = source->reader.db;
    struct query page = {SELECT_FEED, .after = source->at.added_id, .limit = PAGE_CELLS};
    struct cells next;
    arena_clear(&source->arena);
    source->reader.diag = diag;
    enum err err = read_feed(&source->reader, source->at, NO_BODIES, 1, &next);
    if (err == OK && next.len > 0)
        err = db->ops->select(db, &page, pass_on, visit, diag);
    db->ops->end_snapshot(db);
    return err;
}

/* Once the binlog has given all that it can. */
static bool has_gap(const struct source *source)
{
    return source->at.added_id < binlog_rows_of(source->binlog)->confirmed_id;
}

static enum err read_table(struct source *source, struct visit *visit, struct diag *diag)
{
    enum err err = read_page(source, visit, diag);
    if (err == ERR_GONE) {
        uv_sleep(COMMIT_MS);
        err = read_page(source, visit, diag);
    }
    if (err != OK || visit->is_sated)
        return err;

    source->table_due_us = after_ms(QUIET_MS);
    if (source->binlog == NULL && source->url != NULL &&
        system_steady_us() >= source->binlog_due_us)
        join_binlog(source);
    else if (source->binlog == NULL || (visit->count == 0 && has_gap(source)))
        uv_sleep(POLL_MS);
    return OK;
}

static enum err read_binlog(struct source *source, struct visit *visit, struct diag *diag)
{
    struct binlog_rows *rows = binlog_rows_of(source->binlog);
    for (struct cell cell; !visit->is_sated && binlog_rows_next(rows, source->at.added_id, &cell);)
        pass_on(visit, &cell);
    if (visit->count > 0) {
        source->from_binlog += visit->count;
        source->table_due_us = after_ms(QUIET_MS);
        return OK;
    }
    if (has_gap(source))
        return read_table(source, visit, diag);

    struct diag why;
    enum err err = binlog_read(source->binlog, &why);
    if (err != OK)
        do_without_binlog(source, err, &why);
    return OK;
}

enum err source_read(struct source *source, db_visit *visit, void *context, struct diag *diag)
{
    struct visit under_way = {source, visit, .context = context};
    if (source->binlog != NULL && system_steady_us() < source->table_due_us)
        return read_binlog(source, &under_way, diag);
    return read_table(source, &under_way, diag);
}
