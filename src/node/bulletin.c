/* One read or one write is under way at a time. A write takes the ref after the last one applied;
 * if another process has taken that, we read on and try again. */
#include "node/bulletin.h"

#include "base/json_write.h"
#include "base/log.h"
#include "base/mem.h"

enum {
    PUTS_MAX = 256, /* Unanswered. */
    POLL_MS = 100,
    PAGE_CELLS = 16,
};

struct put {
    struct list link;
    void (*done)(void *context, enum err err, const char *detail);
    void *context;
    uint64_t answer_ms;
    struct slice change;
    max_align_t bytes[];
};

struct bulletin {
    struct store *store;
    const struct bulletin_kind *kind;
    void *table;
    uint64_t applied; /* The ref of the last cell in the table. */
    uv_timer_t poll;
    bool is_busy, is_behind, is_closed;
    struct list queued, stored;
    size_t put_count;

    struct read read;
    struct cells page;
    struct slice page_changes[PAGE_CELLS];

    struct write write;
    struct cell cell;
    struct buf body;
};

static void advance(struct bulletin *bulletin);

static struct put *first_of(const struct list *puts)
{
    return CONTAINER_OF(puts->next, struct put, link);
}

static void answer_first(struct bulletin *bulletin, struct list *puts, enum err err,
                         const char *detail)
{
    struct put *put = CONTAINER_OF(list_shift(puts), struct put, link);
    bulletin->put_count--;
    put->done(put->context, err, detail);
    free(put);
}

static void answer_stored(struct bulletin *bulletin)
{
    while (!list_is_empty(&bulletin->stored) &&
           (bulletin->is_closed || !store_is_shared(bulletin->store) ||
            first_of(&bulletin->stored)->answer_ms <= uv_now(bulletin->poll.loop)))
        answer_first(bulletin, &bulletin->stored, OK, NULL);
}

static void apply(struct bulletin *bulletin, uint64_t ref, struct slice change)
{
    if (change.len > 0)
        bulletin->kind->apply(bulletin->table, ref, change);
    bulletin->applied = ref;
}

static enum err read_oldest_needed(struct reader *reader, struct cell_key *key)
{
    struct cell latest;
    enum err err = read_latest(reader, key->row, key->column, &latest);
    if (err == OK)
        key->ref = yyjson_get_uint(yyjson_obj_get(json_parse(latest.body, reader->arena), "since"));
    return err == ERR_NOT_FOUND ? OK : err;
}

static enum err read_page(struct read *read, struct reader *reader)
{
    struct bulletin *bulletin = CONTAINER_OF(read, struct bulletin, read);
    struct query query = {SELECT_HISTORY,
                          {BULLETIN_ROW, bulletin->kind->column, bulletin->applied + 1},
                          .limit = PAGE_CELLS};
    if (bulletin->applied == 0)
        TRY(read_oldest_needed(reader, &query.key));
    TRY(read_cells(reader, &query, &bulletin->page));
    for (size_t i = 0; i < bulletin->page.len; i++) {
        yyjson_val *body = json_parse(bulletin->page.items[i].body, reader->arena);
        if (bulletin->kind->parse(body, reader->arena, &bulletin->page_changes[i], reader->diag) !=
            OK) {
            bulletin->page_changes[i].len = 0;
            LOG_ERROR("a cell of %s is passed over: %s", bulletin->kind->column.data,
                      reader->diag->text);
        }
    }
    return OK;
}

static void on_page(struct read *read)
{
    struct bulletin *bulletin = CONTAINER_OF(read, struct bulletin, read);
    bulletin->is_busy = false;
    if (read->result == OK) {
        for (size_t i = 0; i < bulletin->page.len; i++)
            apply(bulletin, bulletin->page.items[i].key.ref, bulletin->page_changes[i]);
        bulletin->is_behind = bulletin->page.has_more;
    }
    arena_fini(&read->arena);
    if (read->result == OK)
        advance(bulletin);
    while (read->result != OK && !list_is_empty(&bulletin->queued))
        answer_first(bulletin, &bulletin->queued, ERR_UNAVAILABLE, read->diag.text);
}

static void on_written(struct write *write)
{
    struct bulletin *bulletin = CONTAINER_OF(write, struct bulletin, write);
    buf_fini(&bulletin->body);
    if (write->result == OK) {
        struct put *put = first_of(&bulletin->queued);
        apply(bulletin, bulletin->cell.key.ref, put->change);
        put->answer_ms = uv_now(bulletin->poll.loop) + 2 * (uint64_t)POLL_MS;
        list_push(&bulletin->stored, list_shift(&bulletin->queued));
        answer_stored(bulletin);
    } else if (write->result != ERR_CONFLICT) {
        answer_first(bulletin, &bulletin->queued, ERR_UNAVAILABLE,
                     store_failure(bulletin->store, BULLETIN_ROW));
    }
    bulletin->is_busy = false;
    bulletin->is_behind = write->result != OK;
    advance(bulletin);
}

static void start_write(struct bulletin *bulletin, const struct put *put)
{
    uint64_t ref = bulletin->applied + 1, oldest = bulletin->kind->oldest(bulletin->table);
    buf_put_char(&bulletin->body, '{');
    buf_put_int(json_key(&bulletin->body, "since"), (int64_t)MIN(oldest, ref));
    bulletin->kind->word(&bulletin->body, put->change);
    buf_put_char(&bulletin->body, '}');
    bulletin->cell = (struct cell){.key = {BULLETIN_ROW, bulletin->kind->column, ref},
                                   .body = buf_slice(&bulletin->body)};
    bulletin->write = (struct write){&bulletin->cell, 1, .done = on_written};
    store_write(bulletin->store, &bulletin->write);
}

static void advance(struct bulletin *bulletin)
{
    if (bulletin->is_busy || (!bulletin->is_behind && list_is_empty(&bulletin->queued)))
        return;
    bulletin->is_busy = true;
    if (bulletin->is_behind) {
        bulletin->read = (struct read){BULLETIN_ROW, .run = read_page, .done = on_page};
        store_read(bulletin->store, &bulletin->read);
    } else {
        start_write(bulletin, first_of(&bulletin->queued));
    }
}

static void on_poll(uv_timer_t *poll)
{
    struct bulletin *bulletin = poll->data;
    bulletin->kind->sweep(bulletin->table);
    answer_stored(bulletin);
    bulletin->is_behind |= store_is_shared(bulletin->store);
    advance(bulletin);
}

struct bulletin *bulletin_open(uv_loop_t *loop, struct store *store,
                               const struct bulletin_kind *kind, void *table)
{
    struct bulletin *bulletin = NEW(struct bulletin);
    bulletin->store = store;
    bulletin->kind = kind;
    bulletin->table = table;
    bulletin->is_behind = true;
    list_init(&bulletin->queued);
    list_init(&bulletin->stored);
    uv_timer_init(loop, &bulletin->poll);
    bulletin->poll.data = bulletin;
    uv_timer_start(&bulletin->poll, on_poll, POLL_MS, POLL_MS);
    advance(bulletin);
    return bulletin;
}

void bulletin_close(struct bulletin *bulletin)
{
    bulletin->is_closed = true;
    answer_stored(bulletin);
    uv_close((uv_handle_t *)&bulletin->poll, NULL);
}

enum err bulletin_post(struct bulletin *bulletin, struct slice change,
                       void (*done)(void *context, enum err err, const char *detail), void *context,
                       struct diag *diag)
{
    if (bulletin->put_count >= PUTS_MAX)
        return FAIL(diag, ERR_UNAVAILABLE, "%d changes of %s are under way, which is the limit",
                    PUTS_MAX, bulletin->kind->column.data);
    struct put *put = mem_alloc(sizeof *put + change.len);
    *put = (struct put){.done = done, .context = context, .change = change};
    put->change.data = memcpy(put->bytes, change.data, change.len);
    list_push(&bulletin->queued, &put->link);
    bulletin->put_count++;
    advance(bulletin);
    return OK;
}
