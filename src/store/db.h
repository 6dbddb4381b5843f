/* One connection to one shard: the interface that each back end fills.
 *
 * Calls block, but not for ever. A connection belongs to one thread at a time, and mends itself:
 * after ERR_UNAVAILABLE the next call tries afresh. Nothing that is not durable is ever reported as
 * written, or read. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "cell/cell.h"
#include "store/membership.h"

enum db_role {
    DB_CELLS,   /* Commits cells, and may do all else. */
    DB_INDEXES, /* Applies the updates of followers, without holding up cells. */
    DB_READER,
};

enum { INDEX_NAME_MAX = 64, INDEX_ENTRY_MAX = 1024 };

/* An index is a named set of entries in the order of their bytes, made from the shard's feed. */
struct index_change {
    struct slice index;
    struct slice entry;
    bool is_removal;
};

/* A follower's step along the feed, with the changes that it brings, in order.
 *
 * It applies only if the follower's stored checkpoint is `from` (or absent, and `from` is the
 * start), and no other holder has a lease on that follower. It then stores `to`, and gives `holder`
 * the lease for `lease_ms` by the database's clock; 0 gives it up. Otherwise it is ERR_CONFLICT,
 * and changes nothing. With no follower's name, the changes just apply. */
struct index_update {
    uint32_t shard;
    struct slice follower;
    struct position from, to;
    uint64_t holder;
    uint32_t lease_ms;
    const struct index_change *changes;
    size_t count;
    bool is_last; /* Deletes the checkpoint instead. Not for SQLite, which is never pruned. */
};

/* Cells of one shard, all or none of which are stored; or else an update of indexes. */
struct write {
    struct cell *cells; /* On OK, each has the `added_id` and `created_at_ms` that is stored. */
    size_t count;
    const struct index_update *update;

    /* OK: the cells are durable, whether put there now or, the very same, before.
     * ERR_CONFLICT: another cell has one of the keys. ERR_UNAVAILABLE: unknown.
     * ERR_TOO_LARGE: its cells together are more than MySQL takes at once, at least 4 MB. */
    enum err result;
    bool is_repeat; /* On OK: all of them were there before. */

    void (*done)(struct write *write);
    struct list link;
    int64_t parked_ms; /* The store's own. */
};

enum selection {
    SELECT_HISTORY, /* Of key.row and key.column, from key.ref upward. */
    SELECT_LATEST,  /* Of key.row and key.column, the highest at or below key.ref. */
    SELECT_ROW,     /* The latest cell of each column of key.row that follows key.column. */
    SELECT_FEED,    /* In commit order, after `after`. With a key.column, others' bodies may be left
                       out. */
    SELECT_HEAD,    /* The last cell of the feed. */

    /* Entries of the index key.column, from key.row up to but not including `end`, each as the
     * row of a cell. An empty `end` is no bound. */
    SELECT_INDEX,
    SELECT_INDEX_DOWNWARD, /* The same, from the highest. */

    /* Each follower whose name is key.column or later: the name as the column, the checkpoint as
     * added_id, and its fingerprint as key.ref. */
    SELECT_CHECKPOINTS,
};

struct query {
    enum selection selection;
    struct cell_key key;
    struct slice end;
    uint64_t after;
    size_t limit;
};

/* A selection ends early once its visitor has had about this much, so bodies cannot fill memory. */
enum { SELECT_BYTES_MAX = 4 << 20 };

/* Takes one cell, borrowed, with its body as stored. Returns whether it wants more. */
typedef bool db_visit(void *context, const struct cell *cell);

struct db {
    const struct db_ops *ops;
};

struct db_ops {
    /* Stores a list of writes of cells, in as few transactions as it can and in order, and sets
     * each result. The list may be empty: that tests whether writes would succeed. A cell gets
     * `now_ms`, unless it is a copy. Returns ERR_UNAVAILABLE if any outcome is unknown. Returns
     * ERR_MOVED if the shard's epoch is not `epoch`; that is then the result of each write that
     * was not stored. */
    enum err (*commit)(struct db *db, struct list *writes, uint64_t epoch, int64_t now_ms,
                       struct diag *diag);

    enum err (*update)(struct db *db, const struct index_update *update, struct diag *diag);

    /* Selections and `get_membership` see at least every write that was done before the first of
     * them, and no cell after some one point of the feed, until `end_snapshot`. */
    enum err (*select)(struct db *db, const struct query *query, db_visit *visit, void *context,
                       struct diag *diag);
    enum err (*get_membership)(struct db *db, struct membership *out, struct diag *diag);
    void (*end_snapshot)(struct db *db);

    /* Durably replaces the membership whose epoch is one less; else ERR_CONFLICT. Every commit is
     * wholly before it or wholly after. Not for SQLite, whose one shard has every bucket. */
    enum err (*set_membership)(struct db *db, const struct membership *next, struct diag *diag);

    /* Deletes cells by added_id, once their bucket has moved away. ERR_MOVED if the epoch is
     * another, since the bucket may then be on its way back. Not for SQLite either. */
    enum err (*erase)(struct db *db, uint64_t epoch, const uint64_t *added_ids, size_t count,
                      struct diag *diag);

    void (*close)(struct db *db);
};
