/* One connection to a database of cells: the interface that each back end fills.
 *
 * Calls block. A connection belongs to one thread at a time. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/list.h"
#include "cell/cell.h"

/* An index is an ordered set of entries that a follower of the feed keeps, under its own name. */
struct index_change {
    struct slice entry;
    bool is_removal;
};

/* Changes to an index, with the checkpoint that they bring it to. */
struct index_update {
    struct slice name;
    const struct index_change *changes;
    size_t count;
    struct position checkpoint;
};

/* Cells of one shard, all or none of which are stored; or else an update of an index. */
struct write {
    const struct cell *cells;
    size_t count;
    const struct index_update *update;

    /* OK: the cells are durable, whether put there now or, the very same, before.
     * ERR_CONFLICT: another cell has one of the keys. ERR_UNAVAILABLE: unknown. */
    enum err result;
    void (*done)(struct write *write);
    struct list link;
};

enum selection {
    SELECT_HISTORY,    /* Of key.row and key.column, from key.ref upward. */
    SELECT_LATEST,     /* Of key.row and key.column. */
    SELECT_FEED,       /* In commit order, after `after`. */
    SELECT_INDEX,      /* Entries of the index key.column that follow key.row, each as a key.row. */
    SELECT_CHECKPOINT, /* Of the index key.column, as added_id, with its fingerprint as key.ref. */
};

struct query {
    enum selection selection;
    struct cell_key key;
    uint64_t after;
    size_t limit;
};

/* Takes one cell, borrowed, with its body as stored. */
typedef enum err db_visit(void *context, const struct cell *cell);

struct db {
    const struct db_ops *ops;
};

struct db_ops {
    /* Stores a list of writes in one transaction, and sets each result unless it fails. */
    enum err (*commit)(struct db *db, struct list *writes, int64_t now_ms, struct diag *diag);

    enum err (*select)(struct db *db, const struct query *query, db_visit *visit, void *context,
                       struct diag *diag);

    /* Selections share one snapshot, taken by the first of them, until this ends it. */
    void (*end_snapshot)(struct db *db);

    void (*close)(struct db *db);
};
