/* A temporary database under $TMPDIR, for tools that join and sort more than memory holds.
 *
 * The first failure is kept until scratch_check(), and no statement runs after it. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "base/error.h"

struct scratch {
    sqlite3 *handle;
    int code; /* Of the first failure. */
};

/* Runs the script `tables`, and prepares each of `sql` into `statements`, which it owns. */
void scratch_init(struct scratch *scratch, const char *tables, const char *const *sql,
                  sqlite3_stmt **statements, size_t count);
void scratch_fini(struct scratch *scratch);

/* Whether the statement has a row. After its last, it is reset. */
bool scratch_step(struct scratch *scratch, sqlite3_stmt *statement);

/* `tool` is for the message: "audit", say. */
enum err scratch_check(const struct scratch *scratch, const char *tool, struct diag *diag);
