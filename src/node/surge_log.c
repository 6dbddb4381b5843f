/* One read or one write is under way at a time. A write takes the ref after the last one applied;
 * if another process has taken that, we read on and try again. */
#include "node/surge_log.h"

#include "base/log.h"
#include "base/system.h"
#include "trip/request.h"

enum {
    HEXES_MAX = 1000000,
    PUTS_MAX = 256, /* Unanswered. */
    POLL_MS = 100,
    PAGE_CELLS = 16,
};

struct put {
    struct list link;
    void (*done)(void *context, enum err err, const char *detail);
    void *context;
    uint64_t answer_ms;
    struct surge_changes changes;
    struct surge_change items[];
};

struct surge_log {
    struct store *store;
    struct surge *table;
    uint64_t applied; /* The ref of the last cell in the table. */
    uv_timer_t poll;
    bool is_busy, is_behind, is_closed;
    struct list queued, stored;
    size_t put_count;

    struct read read;
    struct cells page;
    struct surge_changes page_changes[PAGE_CELLS];

    struct write write;
    struct cell cell;
    struct buf body;
};

static void advance(struct surge_log *log);

static struct put *first_of(const struct list *puts)
{
    return CONTAINER_OF(puts->next, struct put, link);
}

static void answer_first(struct surge_log *log, struct list *puts, enum err err, const char *detail)
{
    struct put *put = CONTAINER_OF(list_shift(puts), struct put, link);
    log->put_count--;
    put->done(put->context, err, detail);
    free(put);
}

static void answer_stored(struct surge_log *log)
{
    while (!list_is_empty(&log->stored) &&
           (log->is_closed || !store_is_shared(log->store) ||
            first_of(&log->stored)->answer_ms <= uv_now(log->poll.loop)))
        answer_first(log, &log->stored, OK, NULL);
}

static void apply(struct surge_log *log, uint64_t ref, struct surge_changes changes)
{
    for (size_t i = 0; i < changes.len; i++)
        surge_apply(log->table, ref, &changes.items[i]);
    log->applied = ref;
}

static enum err read_oldest_needed(struct reader *reader, uint64_t *ref)
{
    struct cell latest;
    enum err err = read_latest(reader, SURGE_ROW, SURGE_COLUMN, &latest);
    if (err == OK)
        *ref = yyjson_get_uint(yyjson_obj_get(json_parse(latest.body, reader->arena), "since"));
    return err == ERR_NOT_FOUND ? OK : err;
}

static enum err read_page(struct read *read, struct reader *reader)
{
    struct surge_log *log = CONTAINER_OF(read, struct surge_log, read);
    struct query query = {
        SELECT_HISTORY, {SURGE_ROW, SURGE_COLUMN, log->applied + 1}, .limit = PAGE_CELLS};
    if (log->applied == 0)
        TRY(read_oldest_needed(reader, &query.key.ref));
    TRY(read_cells(reader, &query, &log->page));
    for (size_t i = 0; i < log->page.len; i++) {
        yyjson_val *body = json_parse(log->page.items[i].body, reader->arena);
        log->page_changes[i].len = 0;
        if (surge_changes_parse(yyjson_obj_get(body, "multipliers"), 0, reader->arena,
                                &log->page_changes[i], reader->diag) != OK)
            LOG_ERROR("a cell of surge is passed over: %s", reader->diag->text);
    }
    return OK;
}

static void on_page(struct read *read)
{
    struct surge_log *log = CONTAINER_OF(read, struct surge_log, read);
    log->is_busy = false;
    if (read->result == OK) {
        for (size_t i = 0; i < log->page.len; i++)
            apply(log, log->page.items[i].key.ref, log->page_changes[i]);
        log->is_behind = log->page.has_more;
    }
    arena_fini(&read->arena);
    if (read->result == OK)
        advance(log);
    while (read->result != OK && !list_is_empty(&log->queued))
        answer_first(log, &log->queued, ERR_UNAVAILABLE, read->diag.text);
}

static void on_written(struct write *write)
{
    struct surge_log *log = CONTAINER_OF(write, struct surge_log, write);
    buf_fini(&log->body);
    if (write->result == OK) {
        struct put *put = first_of(&log->queued);
        apply(log, log->cell.key.ref, put->changes);
        put->answer_ms = uv_now(log->poll.loop) + 2 * (uint64_t)POLL_MS;
        list_push(&log->stored, list_shift(&log->queued));
        answer_stored(log);
    } else if (write->result != ERR_CONFLICT) {
        answer_first(log, &log->queued, ERR_UNAVAILABLE, store_failure(log->store, SURGE_ROW));
    }
    log->is_busy = false;
    log->is_behind = write->result != OK;
    advance(log);
}

static void start_write(struct surge_log *log, const struct put *put)
{
    uint64_t ref = log->applied + 1, oldest = surge_oldest(log->table);
    buf_put_char(&log->body, '{');
    buf_put_int(json_key(&log->body, "since"), (int64_t)MIN(oldest, ref));
    surge_changes_put(json_key(&log->body, "multipliers"), put->changes);
    buf_put_char(&log->body, '}');
    log->cell = (struct cell){.key = {SURGE_ROW, SURGE_COLUMN, ref}, .body = buf_slice(&log->body)};
    log->write = (struct write){&log->cell, 1, .done = on_written};
    store_write(log->store, &log->write);
}

static void advance(struct surge_log *log)
{
    if (log->is_busy || (!log->is_behind && list_is_empty(&log->queued)))
        return;
    log->is_busy = true;
    if (log->is_behind) {
        log->read = (struct read){SURGE_ROW, .run = read_page, .done = on_page};
        store_read(log->store, &log->read);
    } else {
        start_write(log, first_of(&log->queued));
    }
}

static void on_poll(uv_timer_t *poll)
{
    struct surge_log *log = poll->data;
    surge_sweep(log->table, system_epoch_ms());
    answer_stored(log);
    log->is_behind |= store_is_shared(log->store);
    advance(log);
}

struct surge_log *surge_log_open(uv_loop_t *loop, struct store *store)
{
    struct surge_log *log = NEW(struct surge_log);
    log->store = store;
    log->table = surge_new(system_random());
    log->is_behind = true;
    list_init(&log->queued);
    list_init(&log->stored);
    uv_timer_init(loop, &log->poll);
    log->poll.data = log;
    uv_timer_start(&log->poll, on_poll, POLL_MS, POLL_MS);
    advance(log);
    return log;
}

void surge_log_close(struct surge_log *log)
{
    log->is_closed = true;
    answer_stored(log);
    uv_close((uv_handle_t *)&log->poll, NULL);
}

void surge_log_free(struct surge_log *log)
{
    surge_free(log->table);
    free(log);
}

uint32_t surge_log_at(const struct surge_log *log, struct hex hex, int64_t now_ms)
{
    uint32_t surge = surge_at(log->table, hex, now_ms);
    return MAX(surge, SURGE_NONE);
}

static enum err admit(const struct surge_log *log, struct surge_changes changes, struct diag *diag)
{
    size_t newcomers = 0;
    for (size_t i = 0; i < changes.len; i++)
        newcomers += !surge_has(log->table, changes.items[i].hex);
    if (newcomers > 0 && surge_count(log->table) + newcomers > HEXES_MAX)
        return FAIL(diag, ERR_UNAVAILABLE,
                    "multipliers: at most %d hexagons may have one at a time", HEXES_MAX);
    if (log->put_count >= PUTS_MAX)
        return FAIL(diag, ERR_UNAVAILABLE, "%d changes of surge are under way, which is the limit",
                    PUTS_MAX);
    return OK;
}

enum err surge_log_put(struct surge_log *log, struct surge_changes changes,
                       void (*done)(void *context, enum err err, const char *detail), void *context,
                       struct diag *diag)
{
    TRY(admit(log, changes, diag));
    size_t size = changes.len * sizeof *changes.items;
    struct put *put = mem_alloc(sizeof *put + size);
    *put = (struct put){.done = done, .context = context, .changes = {put->items, changes.len}};
    memcpy(put->items, changes.items, size);
    list_push(&log->queued, &put->link);
    log->put_count++;
    advance(log);
    return OK;
}
