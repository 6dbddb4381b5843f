/* The SQLite back end's reads. */
#pragma once

#include "store/sqlite/statements.h"

/* Within a snapshot or a transaction. */
enum err sqlite_select(struct sqlite *sqlite, const struct query *query, db_visit *visit,
                       void *context, struct diag *diag);

/* Sets `sqlite->found` to the versions in the range, in its order. */
enum err sqlite_find_versions(struct sqlite *sqlite, const struct version_range *range,
                              struct diag *diag);
