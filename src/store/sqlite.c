#include "store/sqlite.h"

#include "store/sqlite_commit.h"
#include "store/sqlite_select.h"

static struct sqlite *sqlite_of(struct db *db)
{
    return CONTAINER_OF(db, struct sqlite, db);
}

static enum err commit(struct db *db, struct list *writes, int64_t now_ms, struct diag *diag)
{
    return sqlite_commit(sqlite_of(db), writes, now_ms, diag);
}

static enum err select_cells(struct db *db, const struct query *query, db_visit *visit,
                             void *context, struct diag *diag)
{
    struct sqlite *sqlite = sqlite_of(db);
    if (sqlite->recent != NULL && sqlite->pin == NULL)
        sqlite->pin = recent_pin(sqlite->recent);
    if (sqlite3_get_autocommit(sqlite->file.handle))
        TRY(statements_begin(sqlite, BEGIN_READ, diag));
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

static enum err connect_to(struct sqlite_file file, struct recent *recent, struct db **out,
                           struct diag *diag)
{
    static const struct db_ops ops = {commit, select_cells, end_snapshot, close_db};
    struct sqlite *sqlite = NEW(struct sqlite);
    *sqlite = (struct sqlite){.db.ops = &ops, .file = file, .recent = recent};
    enum err err = statements_prepare(sqlite, diag);
    if (err == OK && file.lock_fd >= 0)
        err = sqlite_load_recent(sqlite, diag);
    if (err == OK)
        *out = &sqlite->db;
    else
        close_db(&sqlite->db);
    return err;
}

enum err sqlite_open_writer(const char *folder, size_t generation_cells, struct db **out,
                            struct diag *diag)
{
    struct sqlite_file file;
    TRY(sqlite_file_open(&file, folder, SQLITE_MODE_WRITE, diag));
    return connect_to(file, recent_new(generation_cells), out, diag);
}

enum err sqlite_open_reader(const char *folder, struct db *writer, struct db **out,
                            struct diag *diag)
{
    struct sqlite_file file;
    TRY(sqlite_file_open(&file, folder, SQLITE_MODE_READ, diag));
    return connect_to(file, writer != NULL ? sqlite_of(writer)->recent : NULL, out, diag);
}
