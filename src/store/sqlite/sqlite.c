#include "store/sqlite/sqlite.h"

#include "store/sqlite/commit.h"
#include "store/sqlite/select.h"

static struct sqlite *sqlite_of(struct db *db)
{
    return CONTAINER_OF(db, struct sqlite, db);
}

static enum err commit(struct db *db, struct list *writes, uint64_t epoch, int64_t now_ms,
                       struct diag *diag)
{
    (void)epoch;
    return sqlite_commit(sqlite_of(db), writes, now_ms, diag);
}

static enum err update(struct db *db, const struct index_update *step, struct diag *diag)
{
    return sqlite_update(sqlite_of(db), step, diag);
}

static enum err get_membership(struct db *db, struct membership *out, struct diag *diag)
{
    (void)diag;
    *out = (struct membership){
        .store_id = sqlite_of(db)->store_id, .epoch = EPOCH_OPEN, .shard_count = 1};
    memset(out->buckets, 0xFF, sizeof out->buckets);
    return OK;
}

static enum err select_cells(struct db *db, const struct query *query, db_visit *visit,
                             void *context, struct diag *diag)
{
    struct sqlite *sqlite = sqlite_of(db);
    if (sqlite->recent != NULL && sqlite->pin == NULL)
        sqlite->pin = recent_pin(sqlite->recent);
    if (sqlite3_get_autocommit(sqlite->file.handle))
        TRY(statements_begin(sqlite, diag));
    return sqlite_select(sqlite, query, visit, context, diag);
}

static void end_snapshot(struct db *db)
{
    struct sqlite *sqlite = sqlite_of(db);
    statements_roll_back(sqlite);
    if (sqlite->pin != NULL)
        recent_unpin(sqlite->recent, sqlite->pin);
    sqlite->pin = NULL;
}

static void close_db(struct db *db)
{
    struct sqlite *sqlite = sqlite_of(db);
    end_snapshot(db);
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(sqlite->statements[i]);
    if (sqlite->file.lock_fd >= 0)
        recent_free(sqlite->recent);
    sqlite_file_close(&sqlite->file);
    body_codec_fini(&sqlite->codec);
    free(sqlite->found.items);
    free(sqlite);
}

static enum err read_store_id(struct sqlite *sqlite, struct diag *diag)
{
    sqlite3_stmt *row = sqlite->statements[STORE_ID];
    int code = sqlite3_step(row);
    sqlite->store_id = code == SQLITE_ROW ? statement_cell(row).added_id : 0;
    return statement_finish(sqlite, row, code, diag);
}

static enum err make_ready(struct sqlite *sqlite, const char *folder, enum db_role role,
                           struct diag *diag)
{
    if (sqlite->recent == NULL)
        return statements_prepare(sqlite, FOLLOWER_STATEMENTS, diag);
    TRY(sqlite_file_attach(&sqlite->file, folder, role, diag));
    TRY(statements_prepare(sqlite, STATEMENT_COUNT, diag));
    return role == DB_CELLS ? sqlite_load_recent(sqlite, diag) : OK;
}

enum err sqlite_open(const struct sqlite_options *options, enum db_role role, struct db *sibling,
                     struct db **out, struct diag *diag)
{
    static const struct db_ops ops = {
        .commit = commit,
        .update = update,
        .select = select_cells,
        .get_membership = get_membership,
        .end_snapshot = end_snapshot,
        .close = close_db,
    };
    struct sqlite_file file;
    TRY(sqlite_file_open(&file, options->folder, role, diag));

    struct sqlite *sqlite = NEW(struct sqlite);
    *sqlite = (struct sqlite){.db.ops = &ops, .file = file};
    if (role == DB_CELLS)
        sqlite->recent = recent_new(options->generation_cells);
    else if (sibling != NULL)
        sqlite->recent = sqlite_of(sibling)->recent;

    enum err err = make_ready(sqlite, options->folder, role, diag);
    if (err == OK)
        err = read_store_id(sqlite, diag);
    if (err == OK)
        *out = &sqlite->db;
    else
        close_db(&sqlite->db);
    return err;
}
