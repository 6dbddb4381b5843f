/* The SQLite back end: `hailer.db` in a folder, in WAL mode, synced at every commit. */
#pragma once

#include "store/db.h"

/* Some seconds of the heaviest load, in about 20 MB of memory. See recent.h. */
enum { SQLITE_GENERATION_CELLS = 1 << 18 };

/* Creates what is missing, and locks the folder against other writers. */
enum err sqlite_open_writer(const char *folder, size_t generation_cells, struct db **out,
                            struct diag *diag);

/* Welcome beside a writer. Only that process's readers, which name their `writer` and are closed
 * before it, can select by key. With NULL, the feed and the indexes are what can be read. */
enum err sqlite_open_reader(const char *folder, struct db *writer, struct db **out,
                            struct diag *diag);
