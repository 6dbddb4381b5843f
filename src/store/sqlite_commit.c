#include "store/sqlite_commit.h"

#include "store/sqlite_select.h"

/* The checkpoint of this name is the last cell up to which every key is filed. */
#define FILED SLICE("cell_keys")

static enum err take_added_id(void *added_id, const struct cell *cell)
{
    *(uint64_t *)added_id = cell->added_id;
    return OK;
}

static enum err take_key(void *recent, const struct cell *cell)
{
    if (cell->key.row.len > 0 && cell->key.row.len <= CELL_ROW_MAX && cell->key.column.len > 0 &&
        cell->key.column.len <= CELL_COLUMN_MAX)
        recent_add(recent, cell->key, cell->added_id);
    return OK;
}

enum err sqlite_load_recent(struct sqlite *sqlite, struct diag *diag)
{
    struct query filed = {SELECT_CHECKPOINT, .key.column = FILED, .limit = 1};
    struct query unfiled = {SELECT_FEED, .limit = SIZE_MAX};
    TRY(sqlite_select(sqlite, &filed, take_added_id, &unfiled.after, diag));
    TRY(sqlite_select(sqlite, &unfiled, take_key, sqlite->recent, diag));
    recent_settle(sqlite->recent, true);
    return OK;
}

struct comparison {
    struct body_codec *codec;
    const struct cell *ours;
    enum err result;
};

/* Compares the bodies as given, since another zstd may pack the same body differently. */
static enum err compare_cell(void *context, const struct cell *stored)
{
    struct comparison *comparison = context;
    struct arena arena = {0};
    struct slice body;
    bool is_same = stored->is_deleted == comparison->ours->is_deleted &&
                   body_unpack(comparison->codec, stored->body, &arena, &body) &&
                   slice_eq(body, comparison->ours->body);
    comparison->result = is_same ? OK : ERR_CONFLICT;
    arena_fini(&arena);
    return OK;
}

static enum err insert_cell(struct sqlite *sqlite, const struct cell *cell, int64_t now_ms,
                            struct diag *diag)
{
    struct slice body = body_pack(&sqlite->codec, cell->body);
    sqlite3_stmt *insert = statement_bind(sqlite, INSERT_CELL, cell->key, ++sqlite->last_id);
    sqlite3_bind_blob(insert, BODY, body.len > 0 ? body.data : "", (int)body.len, NULL);
    sqlite3_bind_int(insert, IS_DELETED, cell->is_deleted);
    sqlite3_bind_int64(insert, CREATED_AT, now_ms);
    recent_add(sqlite->recent, cell->key, sqlite->last_id);
    return statement_run(sqlite, insert, diag);
}

/* Sets `*result` to ERR_CONFLICT if another cell has the key. */
static enum err put_cell(struct sqlite *sqlite, const struct cell *cell, int64_t now_ms,
                         enum err *result, struct diag *diag)
{
    TRY(sqlite_find_versions(sqlite, &(struct version_range){cell->key, UINT64_MAX, .limit = 1},
                             diag));
    if (sqlite->found.len == 0 || sqlite->found.items[0].ref != cell->key.ref)
        return insert_cell(sqlite, cell, now_ms, diag);

    struct comparison comparison = {&sqlite->codec, cell, ERR_CONFLICT};
    struct query holder = {SELECT_FEED, .after = sqlite->found.items[0].added_id - 1, .limit = 1};
    TRY(sqlite_select(sqlite, &holder, compare_cell, &comparison, diag));
    *result = comparison.result;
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
    if (write->result == OK || sqlite->last_id == before)
        return OK;
    sqlite->last_id = before;
    recent_undo(sqlite->recent, before + 1);
    return statement_run(
        sqlite, statement_bind(sqlite, DELETE_CELLS_AFTER, (struct cell_key){0}, before), diag);
}

static enum err save_checkpoint(struct sqlite *sqlite, struct slice name, struct position position,
                                struct diag *diag)
{
    struct cell_key key = {.column = name, .ref = position.fingerprint};
    return statement_run(sqlite, statement_bind(sqlite, SAVE_CHECKPOINT, key, position.added_id),
                         diag);
}

static enum err update_index(struct sqlite *sqlite, const struct index_update *update,
                             struct diag *diag)
{
    for (size_t i = 0; i < update->count; i++) {
        struct cell_key key = {.row = update->changes[i].entry, .column = update->name};
        enum statement which = update->changes[i].is_removal ? DELETE_ENTRY : INSERT_ENTRY;
        TRY(statement_run(sqlite, statement_bind(sqlite, which, key, 0), diag));
    }
    return save_checkpoint(sqlite, update->name, update->checkpoint, diag);
}

/* Files a few more keys than were added, so that a generation is gone before the next is full. */
static enum err file_keys(struct sqlite *sqlite, uint64_t added, struct diag *diag)
{
    struct cell_key key;
    uint64_t added_id;
    for (uint64_t left = added + added / 8 + 1;
         left > 0 && recent_next_to_file(sqlite->recent, &key, &added_id); left--)
        TRY(statement_run(sqlite, statement_bind(sqlite, INSERT_KEY, key, added_id), diag));

    struct position filed = {.added_id = recent_filed_through(sqlite->recent)};
    return filed.added_id != 0 ? save_checkpoint(sqlite, FILED, filed, diag) : OK;
}

static enum err transact(struct sqlite *sqlite, struct list *writes, int64_t now_ms,
                         struct diag *diag)
{
    TRY(statements_begin(sqlite, BEGIN_WRITE, diag));
    uint64_t before = sqlite->last_id;
    LIST_EACH (link, writes) {
        struct write *write = CONTAINER_OF(link, struct write, link);
        write->result = OK;
        TRY(write->update != NULL ? update_index(sqlite, write->update, diag)
                                  : append(sqlite, write, now_ms, diag));
    }
    TRY(file_keys(sqlite, sqlite->last_id - before, diag));
    return statement_run(sqlite, sqlite->statements[COMMIT], diag);
}

enum err sqlite_commit(struct sqlite *sqlite, struct list *writes, int64_t now_ms,
                       struct diag *diag)
{
    enum err err = transact(sqlite, writes, now_ms, diag);
    statements_roll_back(sqlite);
    recent_settle(sqlite->recent, err == OK);
    return err;
}
