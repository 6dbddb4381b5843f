/* Copies a file's write-ahead log into the file, on a thread of its own.
 *
 * Left to itself, SQLite does that inside whichever commit fills the log, and that commit takes
 * a tenth of a second. Here the writer goes on meanwhile, and then copies only the last few pages.
 * That much it must do, since the log starts over only if nothing is written in between. */
#pragma once

#include <sqlite3.h>

/* Takes over the checkpoints of `schema`, the one file that `writer` writes. A copy starts when
 * the log has `pages`; at twice as many, the writer waits for it. NULL if the file cannot be opened
 * once more. */
struct copier *copier_start(sqlite3 *writer, const char *schema, int pages);

/* After the writer's last commit. Harmless on NULL. */
void copier_stop(struct copier *copier);
