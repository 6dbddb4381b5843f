#include "store/sqlite/commit.h"

#include "store/sqlite/select.h"

static bool take_key(void *recent, const struct cell *cell)
{
    if (cell->key.row.len > 0 && cell->key.row.len <= CELL_ROW_MAX && cell->key.column.len > 0 &&
        cell->key.column.len <= CELL_COLUMN_MAX)
        recent_add(recent, cell->key, cell->added_id);
    return true;
}

enum err sqlite_load_recent(struct sqlite *sqlite, struct diag *diag)
{
    sqlite3_stmt *row = sqlite->statements[FILED];
    int code = sqlite3_step(row);
    uint64_t filed_through = code == SQLITE_ROW ? statement_cell(row).added_id : 0;
    TRY(statement_finish(sqlite, row, code, diag));

    struct query unfiled = {SELECT_FEED, .after = filed_through, .limit = SIZE_MAX};
    TRY(sqlite_select(sqlite, &unfiled, take_key, sqlite->recent, diag));
    recent_settle(sqlite->recent, true);
    return OK;
}

struct comparison {
    struct body_codec *codec;
    struct cell *ours;
    bool is_same;
};

static bool compare_cell(void *context, const struct cell *stored)
{
    struct comparison *comparison = context;
    comparison->is_same = body_is_same_cell(comparison->codec, stored, comparison->ours);
    comparison->ours->added_id = stored->added_id;
    comparison->ours->created_at_ms = stored->created_at_ms;
    return false;
}

static enum err insert_cell(struct sqlite *sqlite, struct cell *cell, int64_t now_ms,
                            struct diag *diag)
{
    struct slice body = body_pack(&sqlite->codec, cell->body);
    sqlite3_stmt *insert = statement_bind(sqlite, INSERT_CELL, cell->key, ++sqlite->last_id);
    sqlite3_bind_blob(insert, BODY, body.len > 0 ? body.data : "", (int)body.len, NULL);
    cell->added_id = sqlite->last_id;
    if (!cell->is_copy)
        cell->created_at_ms = now_ms;
    sqlite3_bind_int(insert, IS_DELETED, cell->is_deleted * DELETED_BIT | cell->is_copy * COPY_BIT);
    sqlite3_bind_int64(insert, CREATED_AT, cell->created_at_ms);
    recent_add(sqlite->recent, cell->key, sqlite->last_id);
    return statement_run(sqlite, insert, diag);
}

/* Sets `*result` to ERR_CONFLICT if another cell has the key. */
static enum err put_cell(struct sqlite *sqlite, struct cell *cell, int64_t now_ms, enum err *result,
                         struct diag *diag)
{
    TRY(sqlite_find_versions(sqlite, &(struct version_range){cell->key, UINT64_MAX, .limit = 1},
                             diag));
    if (sqlite->found.len == 0 || sqlite->found.items[0].ref != cell->key.ref)
        return insert_cell(sqlite, cell, now_ms, diag);

    struct comparison comparison = {&sqlite->codec, cell, false};
    struct query holder = {SELECT_FEED, .after = sqlite->found.items[0].added_id - 1, .limit = 1};
    TRY(sqlite_select(sqlite, &holder, compare_cell, &comparison, diag));
    *result = comparison.is_same ? OK : ERR_CONFLICT;
    return OK;
}

/* A lost write takes back its own cells by hand. A savepoint would do the same, but would make
 * every write that wins pay for copies of the pages it touches. */
static enum err append(struct sqlite *sqlite, struct write *write, int64_t now_ms,
                       struct diag *diag)
{
    uint64_t before = sqlite->last_id;
    for (size_t i = 0; i < write->count && write->result == OK; i++)
        TRY(put_cell(sqlite, &write->cells[i], now_ms, &write->result, diag));
    write->is_repeat = sqlite->last_id == before;
    if (write->result == OK || write->is_repeat)
        return OK;
    sqlite->last_id = before;
    recent_undo(sqlite->recent, before + 1);
    return statement_run(
        sqlite, statement_bind(sqlite, DELETE_CELLS_AFTER, (struct cell_key){0}, before), diag);
}

/* Files a few more keys than were added, so that a generation is gone before the next is full. */
static enum err file_keys(struct sqlite *sqlite, uint64_t added, struct diag *diag)
{
    struct cell_key key;
    uint64_t added_id;
    for (uint64_t left = added + added / 8 + 1;
         left > 0 && recent_next_to_file(sqlite->recent, &key, &added_id); left--)
        TRY(statement_run(sqlite, statement_bind(sqlite, INSERT_KEY, key, added_id), diag));

    uint64_t through = recent_filed_through(sqlite->recent);
    if (through == 0)
        return OK;
    return statement_run(sqlite, statement_bind(sqlite, SAVE_FILED, (struct cell_key){0}, through),
                         diag);
}

/* Writes a cell and takes it back, which still makes the commit write a page. */
static enum err test_room(struct sqlite *sqlite, struct diag *diag)
{
    struct cell_key nobodys = {SLICE("\xFF"), SLICE("?"), 0}; /* It is not UTF-8. */
    struct cell cells[] = {{nobodys, .body = SLICE("0")}, {nobodys, .body = SLICE("1")}};
    return append(sqlite, &(struct write){.cells = cells, .count = ARRAY_LEN(cells)}, 0, diag);
}

static enum err transact(struct sqlite *sqlite, struct list *writes, int64_t now_ms,
                         struct diag *diag)
{
    TRY(statements_begin(sqlite, diag));
    uint64_t before = sqlite->last_id;
    LIST_EACH (link, writes) {
        struct write *write = CONTAINER_OF(link, struct write, link);
        write->result = OK;
        TRY(append(sqlite, write, now_ms, diag));
    }
    if (list_is_empty(writes))
        TRY(test_room(sqlite, diag));
    TRY(file_keys(sqlite, sqlite->last_id - before, diag));
    return statement_run(sqlite, sqlite->statements[COMMIT], diag);
}

enum err sqlite_commit(struct sqlite *sqlite, struct list *writes, int64_t now_ms,
                       struct diag *diag)
{
    enum err err = transact(sqlite, writes, now_ms, diag);
    statements_roll_back(sqlite);
    recent_settle(sqlite->recent, err == OK);
    if (err == OK)
        return OK;
    LIST_EACH (link, writes)
        CONTAINER_OF(link, struct write, link)->result = ERR_UNAVAILABLE;
    return ERR_UNAVAILABLE;
}

static bool take_checkpoint(void *context, const struct cell *saved)
{
    struct index_update *stored = context;
    if (slice_eq(saved->key.column, stored->follower))
        stored->from.added_id = saved->added_id;
    return false;
}

/* The folder's lock keeps out every other holder, so there is no lease to check. */
static enum err move_checkpoint(struct sqlite *sqlite, const struct index_update *update,
                                struct diag *diag)
{
    struct cell_key key = {.column = update->follower, .ref = update->to.fingerprint};
    struct index_update stored = {.follower = update->follower};
    TRY(sqlite_select(sqlite, &(struct query){SELECT_CHECKPOINTS, key, .limit = 1}, take_checkpoint,
                      &stored, diag));
    if (stored.from.added_id != update->from.added_id)
        return FAIL(diag, ERR_CONFLICT, "the checkpoint has moved");
    return statement_run(sqlite, statement_bind(sqlite, SAVE_CHECKPOINT, key, update->to.added_id),
                         diag);
}

static enum err apply_update(struct sqlite *sqlite, const struct index_update *update,
                             struct diag *diag)
{
    TRY(statement_run(sqlite, sqlite->statements[BEGIN], diag));
    if (update->follower.len > 0)
        TRY(move_checkpoint(sqlite, update, diag));
    for (size_t i = 0; i < update->count; i++) {
        const struct index_change *change = &update->changes[i];
        struct cell_key key = {.row = change->entry, .column = change->index};
        enum statement which = change->is_removal ? DELETE_ENTRY : INSERT_ENTRY;
        TRY(statement_run(sqlite, statement_bind(sqlite, which, key, 0), diag));
    }
    return statement_run(sqlite, sqlite->statements[COMMIT], diag);
}

enum err sqlite_update(struct sqlite *sqlite, const struct index_update *update, struct diag *diag)
{
    enum err err = apply_update(sqlite, update, diag);
    statements_roll_back(sqlite);
    return err;
}
