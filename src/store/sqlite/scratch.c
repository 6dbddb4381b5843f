#include "store/sqlite/scratch.h"

static void run(struct scratch *scratch, const char *script)
{
    if (scratch->code == SQLITE_OK)
        scratch->code = sqlite3_exec(scratch->handle, script, NULL, NULL, NULL);
}

void scratch_init(struct scratch *scratch, const char *tables, const char *const *sql,
                  sqlite3_stmt **statements, size_t count)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    scratch->code = sqlite3_open_v2("", &scratch->handle, flags, NULL);
    run(scratch, "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; BEGIN");
    run(scratch, tables);
    for (size_t i = 0; i < count && scratch->code == SQLITE_OK; i++)
        scratch->code = sqlite3_prepare_v2(scratch->handle, sql[i], -1, &statements[i], NULL);
}

void scratch_fini(struct scratch *scratch)
{
    if (scratch->handle == NULL)
        return;
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(scratch->handle, NULL)) != NULL;)
        sqlite3_finalize(statement);
    sqlite3_close(scratch->handle);
}

bool scratch_step(struct scratch *scratch, sqlite3_stmt *statement)
{
    if (scratch->code != SQLITE_OK)
        return false;
    if (sqlite3_step(statement) == SQLITE_ROW)
        return true;
    scratch->code = sqlite3_reset(statement);
    return false;
}

enum err scratch_check(const struct scratch *scratch, const char *tool, struct diag *diag)
{
    if (scratch->code != SQLITE_OK)
        return FAIL(diag, ERR_UNAVAILABLE, "the %s's temporary file, under $TMPDIR: %s", tool,
                    sqlite3_errstr(scratch->code));
    return OK;
}
