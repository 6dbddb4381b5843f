/* The SQLite back end: `hailer.db` in a folder, in WAL mode, synced at every commit. */
#pragma once

#include "store/db.h"

enum sqlite_mode {
    SQLITE_MODE_WRITE, /* Creates what is missing, and locks the folder against other writers. */
    SQLITE_MODE_READ,  /* Welcome beside a writer, from any process. */
};

enum err sqlite_open(const char *folder, enum sqlite_mode mode, struct db **out, struct diag *diag);
