/* The folder and the files behind the SQLite back end: its lock, settings, tables and format. */
#pragma once

#include <sqlite3.h>

#include "store/db.h"

#define SQLITE_CELLS_FILE "hailer.db"
#define SQLITE_FOLLOWERS_FILE "followers.db"

struct sqlite_file {
    sqlite3 *handle; /* The cells are its schema `main`, and the rest its schema `followers`. */
    int lock_fd;     /* -1 unless the role is DB_CELLS. */
    struct copier *copier; /* NULL for a reader. */
};

enum err sqlite_file_open(struct sqlite_file *file, const char *folder, enum db_role role,
                          struct diag *diag);

/* Adds the followers' file to the connection, and starts a writer's copier. */
enum err sqlite_file_attach(struct sqlite_file *file, const char *folder, enum db_role role,
                            struct diag *diag);

void sqlite_file_close(struct sqlite_file *file);

/* Words the connection's last error. */
enum err sqlite_file_error(const struct sqlite_file *file, struct diag *diag);
