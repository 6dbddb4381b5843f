/* A connection of the SQLite back end, and its prepared statements. */
#pragma once

#include "store/body.h"
#include "store/db.h"
#include "store/sqlite/file.h"
#include "store/sqlite/recent.h"

enum statement {
    BEGIN,
    COMMIT,
    ROLLBACK,
    LAST_ADDED_ID,
    CELLS_AFTER,
    INSERT_CELL,
    DELETE_CELLS_AFTER,
    KEYS_UPWARD,
    KEYS_DOWNWARD,
    COLUMN_AFTER,
    INSERT_KEY,
    STORE_ID,
    FILED,
    SAVE_FILED,

    FOLLOWER_STATEMENTS,
    ENTRIES_UPWARD = FOLLOWER_STATEMENTS,
    ENTRIES_DOWNWARD,
    INSERT_ENTRY,
    DELETE_ENTRY,
    CHECKPOINTS,
    SAVE_CHECKPOINT,
    STATEMENT_COUNT,
};

/* A parameter has one number in every statement, and a selected column has that place. */
enum field { ROW = 1, COLUMN, REF, ADDED_ID, BODY, IS_DELETED, CREATED_AT, END = REF };

struct sqlite {
    struct db db;
    uint64_t store_id;
    struct sqlite_file file;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct recent *recent; /* The writer's, shared with its readers. */
    struct body_codec codec;
    versions found;

    /* Of the snapshot or the transaction. */
    struct generation *pin;
    uint64_t last_id;
};

/* Prepares the first `count` of them. */
enum err statements_prepare(struct sqlite *sqlite, size_t count, struct diag *diag);

/* Readies a statement, with as much of the key and the id as it takes. */
sqlite3_stmt *statement_bind(struct sqlite *sqlite, enum statement which, struct cell_key key,
                             uint64_t added_id);

/* Ends a statement whose last step gave `code`. */
enum err statement_finish(struct sqlite *sqlite, sqlite3_stmt *statement, int code,
                          struct diag *diag);

/* Runs a statement that gives no rows. */
enum err statement_run(struct sqlite *sqlite, sqlite3_stmt *statement, struct diag *diag);

/* The cell in the current row, borrowed. Fields that the statement lacks are empty. */
struct cell statement_cell(sqlite3_stmt *row);

/* Starts a snapshot or a transaction, and sets `last_id`. */
enum err statements_begin(struct sqlite *sqlite, struct diag *diag);

/* Ends either one, if it is still open, and keeps nothing of it. */
void statements_roll_back(struct sqlite *sqlite);
