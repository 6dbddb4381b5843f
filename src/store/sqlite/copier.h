/* Copies a file's write-ahead log into the file, on a thread of its own.
 *
 * Left to itself, SQLite does that inside whichever commit fills the log, and that commit takes
 * a tenth of a second. Here the writer goes on meanwhile, and then copies only the last few pages.
 * That much it must do, since the log starts over only if nothing is written in between. */
#pragma once

#include <sqlite3.h>

/* Takes over the checkpoints of `schema`, the one file that `writer` writes. NULL if that file
 * cannot be opened once more. */
struct copier *copier_start(sqlite3 *writer, const char *schema);

/* After the writer's last commit. Harmless on NULL. */
void copier_stop(struct copier *copier);
