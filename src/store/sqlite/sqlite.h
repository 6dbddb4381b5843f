/* The SQLite back end: one shard, as two files in a folder.
 *
 * `hailer.db` holds the cells, and is synced at every commit. `followers.db` holds the indexes and
 * checkpoints. It has a writer of its own, so that their scattered pages never hold up a cell. */
#pragma once

#include "store/db.h"

/* Some seconds of the heaviest load, in about 20 MB of memory. See recent.h. */
enum { SQLITE_GENERATION_CELLS = 1 << 18 };

struct sqlite_options {
    const char *folder;
    size_t generation_cells;
};

/* DB_CELLS creates what is missing, and locks the folder against other processes that would
 * write. `sibling` is that connection, which is closed last. A reader with no sibling is welcome
 * from any process, but can select only from the feed. */
enum err sqlite_open(const struct sqlite_options *options, enum db_role role, struct db *sibling,
                     struct db **out, struct diag *diag);
