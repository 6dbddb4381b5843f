/* The SQLite back end's writes. The folder's lock makes this the only writer, so seeing that a key
 * is free and taking it, in one transaction, is the compare-and-set. */
#pragma once

#include "store/sqlite/statements.h"

/* Puts the keys that were never filed back in memory. */
enum err sqlite_load_recent(struct sqlite *sqlite, struct diag *diag);

enum err sqlite_commit(struct sqlite *sqlite, struct list *writes, int64_t now_ms,
                       struct diag *diag);

enum err sqlite_update(struct sqlite *sqlite, const struct index_update *update, struct diag *diag);
