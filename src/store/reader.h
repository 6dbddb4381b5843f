/* Blocking reads, for the store's reader threads and for tools. Never for the event loop.
 *
 * A read that gives several cells stops at its limit or at SELECT_BYTES_MAX, and then sets
 * `has_more`. */
#pragma once

#include "base/mem.h"
#include "store/body.h"
#include "store/db.h"

/* Borrows all that it points to. The rest starts zeroed. */
struct reader {
    struct db *db;
    uint32_t shard;
    struct arena *arena; /* Where results go. */
    struct diag *diag;   /* Where failures are worded. */
    struct slice row;    /* If not empty, reads are ERR_MOVED unless the shard has this row. */

    struct body_codec codec;
    VEC(struct cell) found;
};

void reader_fini(struct reader *reader);

/* Any selection, with its bodies as they were given. */
enum err read_cells(struct reader *reader, const struct query *query, struct cells *out);

/* ERR_NOT_FOUND if there is no such cell. A tombstone is a cell. */
enum err read_latest(struct reader *reader, struct slice row, struct slice column,
                     struct cell *out);

/* The cell of the same column with the next lower ref. */
enum err read_previous(struct reader *reader, struct cell_key key, struct cell *out);

/* Every cell of the column from `from.ref` upward, however many. For dispatch's own columns. */
enum err read_history(struct reader *reader, struct cell_key from, struct cells *out);

/* Cells that were committed after `after`, in that order. If `column` is not empty, only its
 * cells come with their bodies. ERR_GONE if the shard has never got so
 * far, or now has another cell there. */
enum err read_feed(struct reader *reader, struct position after, struct slice column, size_t limit,
                   struct cells *out);

/* The end of the feed. */
enum err read_head(struct reader *reader, struct position *out);

/* ERR_NOT_FOUND, with the start of the feed, if the follower has never saved one. */
enum err read_checkpoint(struct reader *reader, struct slice follower, struct position *out);
