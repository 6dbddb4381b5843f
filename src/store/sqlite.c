#include "store/sqlite.h"

#include "base/mem.h"
#include "store/body.h"
#include "store/sqlite_file.h"

enum statement {
    BEGIN_READ = SELECTION_COUNT,
    BEGIN_WRITE,
    COMMIT,
    ROLLBACK,
    INSERT_CELL,
    FIND_SAME_CELL,
    DELETE_CELLS_FROM,
    INSERT_ENTRY,
    DELETE_ENTRY,
    SAVE_CHECKPOINT,
    STATEMENT_COUNT,
};

/* A parameter has one meaning in every statement. */
enum { ROW = 1, COLUMN, REF, BODY, IS_DELETED, CREATED_AT, ADDED_ID };

#define SELECT_CELLS                                                                               \
    "SELECT row_key, column_name, ref_key, body, is_deleted, created_at, added_id "                \
    "FROM schemaless_cells "
#define IN_COLUMN "WHERE row_key = ?1 AND column_name = ?2 "

static const char *const sql[STATEMENT_COUNT] = {
    [SELECT_HISTORY] = SELECT_CELLS IN_COLUMN "AND ref_key >= ?3 ORDER BY ref_key",
    [SELECT_LATEST] = SELECT_CELLS IN_COLUMN "ORDER BY ref_key DESC",
    [SELECT_FEED] = SELECT_CELLS "WHERE added_id > ?7 ORDER BY added_id",
    [SELECT_INDEX] =
        "SELECT entry FROM index_entries WHERE index_name = ?2 AND entry > ?1 ORDER BY entry",
    [SELECT_CHECKPOINT] =
        "SELECT '', '', fingerprint, '', 0, 0, added_id FROM checkpoints WHERE index_name = ?2",
    [BEGIN_READ] = "BEGIN",
    [BEGIN_WRITE] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [INSERT_CELL] = "INSERT OR IGNORE INTO schemaless_cells VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)",
    [FIND_SAME_CELL] =
        "SELECT body FROM schemaless_cells " IN_COLUMN "AND ref_key = ?3 AND is_deleted = ?5",
    [DELETE_CELLS_FROM] = "DELETE FROM schemaless_cells WHERE added_id >= ?7",
    [INSERT_ENTRY] = "INSERT OR IGNORE INTO index_entries VALUES (?2, ?1)",
    [DELETE_ENTRY] = "DELETE FROM index_entries WHERE index_name = ?2 AND entry = ?1",
    [SAVE_CHECKPOINT] = "REPLACE INTO checkpoints VALUES (?2, ?7, ?3)",
};

struct sqlite {
    struct db db;
    struct sqlite_file file;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct body_codec codec;
};

/* Readies a statement. One that lacks a parameter turns its binding down, which is harmless. */
static sqlite3_stmt *bound(struct sqlite *sqlite, int which, struct cell_key key)
{
    sqlite3_stmt *statement = sqlite->statements[which];
    sqlite3_bind_blob(statement, ROW, key.row.len ? key.row.data : "", (int)key.row.len, NULL);
    sqlite3_bind_text(statement, COLUMN, key.column.data, (int)key.column.len, NULL);
    sqlite3_bind_int64(statement, REF, (int64_t)key.ref);
    return statement;
}

/* Ends a statement whose last step gave `code`. */
static enum err finish(struct sqlite *sqlite, sqlite3_stmt *statement, int code, struct diag *diag)
{
    bool ok = code == SQLITE_DONE || code == SQLITE_ROW;
    enum err err = ok ? OK : sqlite_file_error(&sqlite->file, diag);
    sqlite3_reset(statement);
    return err;
}

static enum err run(struct sqlite *sqlite, sqlite3_stmt *statement, struct diag *diag)
{
    return finish(sqlite, statement, sqlite3_step(statement), diag);
}

static struct slice column_bytes(sqlite3_stmt *row, int parameter)
{
    const char *data = sqlite3_column_blob(row, parameter - 1);
    return (struct slice){data, (size_t)sqlite3_column_bytes(row, parameter - 1)};
}

static int64_t column_number(sqlite3_stmt *row, int parameter)
{
    return sqlite3_column_int64(row, parameter - 1);
}

/* Compares the bodies as given, since another zstd may pack the same body differently. */
static enum err find_same_cell(struct sqlite *sqlite, const struct cell *cell, bool *is_same,
                               struct diag *diag)
{
    sqlite3_stmt *row = bound(sqlite, FIND_SAME_CELL, cell->key);
    sqlite3_bind_int(row, IS_DELETED, cell->is_deleted);
    int code = sqlite3_step(row);

    struct arena arena = {0};
    struct slice body;
    *is_same = code == SQLITE_ROW &&
               body_unpack(&sqlite->codec, column_bytes(row, 1), &arena, &body) &&
               slice_eq(body, cell->body);
    arena_fini(&arena);
    return finish(sqlite, row, code, diag);
}

static enum err insert_cell(struct sqlite *sqlite, const struct cell *cell, int64_t now_ms,
                            struct diag *diag)
{
    struct slice body = body_pack(&sqlite->codec, cell->body);
    sqlite3_stmt *insert = bound(sqlite, INSERT_CELL, cell->key);
    sqlite3_bind_blob(insert, BODY, body.len ? body.data : "", (int)body.len, NULL);
    sqlite3_bind_int(insert, IS_DELETED, cell->is_deleted);
    sqlite3_bind_int64(insert, CREATED_AT, now_ms);
    return run(sqlite, insert, diag);
}

/* A lost write takes back its own cells by hand. A savepoint would do the same, but would make
 * every write that wins pay for copies of the pages it touches. */
static enum err append(struct sqlite *sqlite, struct write *write, int64_t now_ms,
                       struct diag *diag)
{
    int64_t first_id = INT64_MAX;
    for (size_t i = 0; i < write->count; i++) {
        TRY(insert_cell(sqlite, &write->cells[i], now_ms, diag));
        if (sqlite3_changes(sqlite->file.handle) > 0) {
            first_id = MIN(first_id, sqlite3_last_insert_rowid(sqlite->file.handle));
            continue;
        }
        bool is_same;
        TRY(find_same_cell(sqlite, &write->cells[i], &is_same, diag));
        if (!is_same) {
            write->result = ERR_CONFLICT;
            sqlite3_bind_int64(sqlite->statements[DELETE_CELLS_FROM], ADDED_ID, first_id);
            return run(sqlite, sqlite->statements[DELETE_CELLS_FROM], diag);
        }
    }
    return OK;
}

static enum err update_index(struct sqlite *sqlite, const struct index_update *update,
                             struct diag *diag)
{
    struct cell_key key = {.column = update->name, .ref = update->checkpoint.fingerprint};
    for (size_t i = 0; i < update->count; i++) {
        key.row = update->changes[i].entry;
        int which = update->changes[i].is_removal ? DELETE_ENTRY : INSERT_ENTRY;
        TRY(run(sqlite, bound(sqlite, which, key), diag));
    }
    sqlite3_stmt *save = bound(sqlite, SAVE_CHECKPOINT, key);
    sqlite3_bind_int64(save, ADDED_ID, (int64_t)update->checkpoint.added_id);
    return run(sqlite, save, diag);
}

static enum err transact(struct sqlite *sqlite, struct list *writes, int64_t now_ms,
                         struct diag *diag)
{
    TRY(run(sqlite, sqlite->statements[BEGIN_WRITE], diag));
    LIST_EACH (link, writes) {
        struct write *write = CONTAINER_OF(link, struct write, link);
        write->result = OK;
        TRY(write->update != NULL ? update_index(sqlite, write->update, diag)
                                  : append(sqlite, write, now_ms, diag));
    }
    return run(sqlite, sqlite->statements[COMMIT], diag);
}

static void roll_back(struct db *db)
{
    struct sqlite *sqlite = CONTAINER_OF(db, struct sqlite, db);
    if (!sqlite3_get_autocommit(sqlite->file.handle))
        (void)run(sqlite, sqlite->statements[ROLLBACK], NULL);
}

static enum err commit(struct db *db, struct list *writes, int64_t now_ms, struct diag *diag)
{
    enum err err = transact(CONTAINER_OF(db, struct sqlite, db), writes, now_ms, diag);
    roll_back(db);
    return err;
}

static enum err select_cells(struct db *db, const struct query *query, db_visit *visit,
                             void *context, struct diag *diag)
{
    struct sqlite *sqlite = CONTAINER_OF(db, struct sqlite, db);
    if (sqlite3_get_autocommit(sqlite->file.handle))
        TRY(run(sqlite, sqlite->statements[BEGIN_READ], diag));
    sqlite3_stmt *row = bound(sqlite, (int)query->selection, query->key);
    sqlite3_bind_int64(row, ADDED_ID, (int64_t)query->after);

    enum err err = OK;
    int code = SQLITE_DONE;
    for (size_t i = 0; err == OK && i < query->limit && (code = sqlite3_step(row)) == SQLITE_ROW;
         i++) {
        struct cell cell = {.key.row = column_bytes(row, ROW)};
        if (query->selection != SELECT_INDEX) {
            cell.key.column = column_bytes(row, COLUMN);
            cell.key.ref = (uint64_t)column_number(row, REF);
            cell.body = column_bytes(row, BODY);
            cell.is_deleted = column_number(row, IS_DELETED) != 0;
            cell.created_at_ms = column_number(row, CREATED_AT);
            cell.added_id = (uint64_t)column_number(row, ADDED_ID);
        }
        err = visit(context, &cell);
    }
    TRY(finish(sqlite, row, code, diag));
    return err;
}

static void close_db(struct db *db)
{
    struct sqlite *sqlite = CONTAINER_OF(db, struct sqlite, db);
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(sqlite->statements[i]);
    sqlite_file_close(&sqlite->file);
    body_codec_fini(&sqlite->codec);
    free(sqlite);
}

enum err sqlite_open(const char *folder, enum sqlite_mode mode, struct db **out, struct diag *diag)
{
    static const struct db_ops ops = {commit, select_cells, roll_back, close_db};
    struct sqlite_file file;
    TRY(sqlite_file_open(&file, folder, mode, diag));

    struct sqlite *sqlite = NEW(struct sqlite);
    *sqlite = (struct sqlite){.db.ops = &ops, .file = file};
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        if (sqlite3_prepare_v2(file.handle, sql[i], -1, &sqlite->statements[i], NULL) !=
            SQLITE_OK) {
            enum err err = sqlite_file_error(&file, diag);
            close_db(&sqlite->db);
            return err;
        }
    }
    *out = &sqlite->db;
    return OK;
}
