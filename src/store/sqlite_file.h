/* The folder and the file behind the SQLite back end: its lock, settings, tables and format. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

enum sqlite_mode { SQLITE_MODE_WRITE, SQLITE_MODE_READ };

struct sqlite_file {
    sqlite3 *handle;
    int lock_fd; /* -1 for a reader. */
};

enum err sqlite_file_open(struct sqlite_file *file, const char *folder, enum sqlite_mode mode,
                          struct diag *diag);
void sqlite_file_close(struct sqlite_file *file);

/* Words the connection's last error. */
enum err sqlite_file_error(const struct sqlite_file *file, struct diag *diag);
