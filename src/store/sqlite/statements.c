#include "store/sqlite/statements.h"

#define KEYS_OF_COLUMN                                                                             \
    "SELECT ref_key, added_id FROM cell_keys WHERE row_key = ?1 AND column_name = ?2 "

#define ENTRIES_BETWEEN                                                                            \
    "SELECT entry FROM index_entries "                                                             \
    "WHERE index_name = ?2 AND entry >= ?1 AND entry < ?3 ORDER BY entry"

static const char *const sql[STATEMENT_COUNT] = {
    [BEGIN] = "BEGIN", /* Each file has one writer, so nobody can get between us and its lock. */
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [LAST_ADDED_ID] = "SELECT max(added_id) FROM schemaless_cells",
    [CELLS_AFTER] = "SELECT row_key, column_name, ref_key, added_id, body, is_deleted, created_at "
                    "FROM schemaless_cells WHERE added_id > ?4 ORDER BY added_id",
    [INSERT_CELL] = "INSERT INTO schemaless_cells VALUES (?4, ?1, ?2, ?3, ?5, ?6, ?7)",
    [DELETE_CELLS_AFTER] = "DELETE FROM schemaless_cells WHERE added_id > ?4",
    [KEYS_UPWARD] = KEYS_OF_COLUMN "AND ref_key >= ?3 ORDER BY ref_key",
    [KEYS_DOWNWARD] = KEYS_OF_COLUMN "AND ref_key <= ?3 ORDER BY ref_key DESC",
    [INSERT_KEY] = "INSERT OR IGNORE INTO cell_keys VALUES (?1, ?2, ?3, ?4)",
    [COLUMN_AFTER] = "SELECT '', column_name, 0, 0 FROM cell_keys "
                     "WHERE row_key = ?1 AND column_name > ?2 ORDER BY column_name",
    [STORE_ID] = "SELECT '', '', 0, id FROM store",
    [FILED] = "SELECT '', '', 0, through FROM keys_filed",
    [SAVE_FILED] = "UPDATE keys_filed SET through = ?4",
    [ENTRIES_UPWARD] = ENTRIES_BETWEEN,
    [ENTRIES_DOWNWARD] = ENTRIES_BETWEEN " DESC",
    [INSERT_ENTRY] = "INSERT OR IGNORE INTO index_entries VALUES (?2, ?1)",
    [DELETE_ENTRY] = "DELETE FROM index_entries WHERE index_name = ?2 AND entry = ?1",
    [CHECKPOINTS] = "SELECT '', follower, fingerprint, added_id FROM checkpoints "
                    "WHERE follower >= ?2 ORDER BY follower",
    [SAVE_CHECKPOINT] = "REPLACE INTO checkpoints VALUES (?2, ?4, ?3)",
};

enum err statements_prepare(struct sqlite *sqlite, size_t count, struct diag *diag)
{
    for (size_t i = 0; i < count; i++)
        if (sqlite3_prepare_v2(sqlite->file.handle, sql[i], -1, &sqlite->statements[i], NULL))
            return sqlite_file_error(&sqlite->file, diag);
    return OK;
}

sqlite3_stmt *statement_bind(struct sqlite *sqlite, enum statement which, struct cell_key key,
                             uint64_t added_id)
{
    sqlite3_stmt *statement = sqlite->statements[which];
    if (which != CELLS_AFTER) {
        sqlite3_bind_blob(statement, ROW, key.row.len ? key.row.data : "", (int)key.row.len, NULL);
        sqlite3_bind_text(statement, COLUMN, key.column.len ? key.column.data : "",
                          (int)key.column.len, NULL);
        sqlite3_bind_int64(statement, REF, (int64_t)MIN(key.ref, CELL_REF_MAX));
    }
    if (sqlite3_bind_parameter_count(statement) >= ADDED_ID)
        sqlite3_bind_int64(statement, ADDED_ID, (int64_t)added_id);
    return statement;
}

enum err statement_finish(struct sqlite *sqlite, sqlite3_stmt *statement, int code,
                          struct diag *diag)
{
    bool ok = code == SQLITE_DONE || code == SQLITE_ROW;
    enum err err = ok ? OK : sqlite_file_error(&sqlite->file, diag);
    sqlite3_reset(statement);
    return err;
}

enum err statement_run(struct sqlite *sqlite, sqlite3_stmt *statement, struct diag *diag)
{
    return statement_finish(sqlite, statement, sqlite3_step(statement), diag);
}

static struct slice bytes_of(sqlite3_stmt *row, enum field field)
{
    const char *data = sqlite3_column_blob(row, (int)field - 1);
    return (struct slice){data, (size_t)sqlite3_column_bytes(row, (int)field - 1)};
}

static uint64_t number_of(sqlite3_stmt *row, enum field field)
{
    return (uint64_t)sqlite3_column_int64(row, (int)field - 1);
}

struct cell statement_cell(sqlite3_stmt *row)
{
    struct cell cell = {.key.row = bytes_of(row, ROW)};
    int fields = sqlite3_column_count(row);
    if (fields >= ADDED_ID) {
        cell.key.column = bytes_of(row, COLUMN);
        cell.key.ref = number_of(row, REF);
        cell.added_id = number_of(row, ADDED_ID);
    }
    if (fields >= CREATED_AT) {
        cell.body = bytes_of(row, BODY);
        cell.is_deleted = number_of(row, IS_DELETED) != 0;
        cell.created_at_ms = (int64_t)number_of(row, CREATED_AT);
    }
    return cell;
}

enum err statements_begin(struct sqlite *sqlite, struct diag *diag)
{
    TRY(statement_run(sqlite, sqlite->statements[BEGIN], diag));
    sqlite3_stmt *row = sqlite->statements[LAST_ADDED_ID];
    int code = sqlite3_step(row);
    sqlite->last_id = code == SQLITE_ROW ? (uint64_t)sqlite3_column_int64(row, 0) : 0;
    enum err err = statement_finish(sqlite, row, code, diag);
    if (err != OK)
        statements_roll_back(sqlite);
    return err;
}

void statements_roll_back(struct sqlite *sqlite)
{
    if (!sqlite3_get_autocommit(sqlite->file.handle))
        (void)statement_run(sqlite, sqlite->statements[ROLLBACK], NULL);
}
