/* Blocking reads, for the store's reader threads and for tools. Never for the event loop. */
#pragma once

#include "base/mem.h"
#include "store/body.h"
#include "store/db.h"

struct reader {
    struct db *db;
    struct arena *arena; /* Where results go. */
    struct diag *diag;   /* Where failures are worded. */

    struct body_codec codec;
    VEC(struct cell) found;
};

/* Closes the connection too. */
void reader_fini(struct reader *reader);

/* ERR_NOT_FOUND if the column has no cell. */
enum err read_latest(struct reader *reader, struct slice row, struct slice column,
                     struct cell *out);

/* The column's cells from `from.ref` upward. */
enum err read_history(struct reader *reader, struct cell_key from, struct cells *out);

/* Up to `limit` cells that were committed after `after`, in that order. ERR_GONE if the store no
 * longer has the cell that `after` was taken from. */
enum err read_feed(struct reader *reader, struct position after, size_t limit, struct cells *out);

/* Up to `limit` entries of an index that follow `after`, each as the row of a cell. */
enum err read_index(struct reader *reader, struct slice name, struct slice after, size_t limit,
                    struct cells *out);

/* How far into the feed an index reaches: the start, if it has never been saved. */
enum err read_checkpoint(struct reader *reader, struct slice name, struct position *out);
