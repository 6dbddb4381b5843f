/* The right to change a store's shard map, and the record of the transfer under way.
 *
 * Both lie on shard 0: the right is the lease of a follower, and the record is an index that only
 * the lease's holder can change. A transfer is recorded before anything is done about it, so a
 * bucket that no shard has is always named here, with where it was and where it is going.
 *
 * Safety does not rest on the lease's clock. Whoever takes the lease raises every shard's epoch and
 * never reads it again, so an earlier holder who wakes from a pause can neither commit a cell nor
 * change a membership. */
#pragma once

#include "store/pager.h"

#define JOURNAL_NAME SLICE("hailer.transfer")

/* Of a set of cells, in whatever order. */
struct digest {
    uint64_t count, sum;
};

/* The part of a transfer that goes to one shard. */
struct route {
    struct membership cargo; /* Only `shard`, the target, and the `buckets` that it gains. */
    struct digest sent;      /* Of those buckets' cells in the source, through `read`. */
    struct digest arrived;   /* Of those in the target, through `checked`. */
    struct position checked;
};

struct source {
    enum { SOURCE_SHARD, SOURCE_SQLITE } kind;
    uint64_t id; /* The shard's number, or the hash of the SQLite store's first cell. */
    struct position read;
};

struct journal_entry {
    struct source source;
    struct route route;
};

struct journal {
    struct shards shards;
    struct pager pager;
    struct diag *diag; /* Where every failure is worded. */

    struct source source;
    VEC(struct route) routes; /* Empty when no transfer is under way. */

    VEC(struct journal_entry) stored;
    struct position version; /* The follower's checkpoint, which counts saves. */
    uint64_t holder;
    int64_t saved_us;
};

/* Opens the store with DB_CELLS and takes the lease, waiting out that of a holder who has died. */
enum err journal_open(struct journal *journal, const struct store_options *options,
                      struct diag *diag);

/* Durably stores `source` and `routes` as they stand, and renews the lease. */
enum err journal_save(struct journal *journal);

/* The same, but only if the lease needs it, and a failover may take it back. */
enum err journal_keep(struct journal *journal);

/* Records that no transfer is under way. */
enum err journal_clear(struct journal *journal);

/* Replaces a shard's membership, in the epoch after the one that we know. */
enum err journal_amend(struct journal *journal, struct membership next);

/* Commits `write`, or nothing, on a shard, in the epoch that we know. */
enum err journal_commit(struct journal *journal, uint32_t shard, struct write *write);

void journal_close(struct journal *journal);

#define ROUTE_EACH(name, journal)                                                                  \
    for (struct route *name = (journal)->routes.items; /* NOLINT(bugprone-macro-parentheses) */    \
         (name) != NULL && (name) < (journal)->routes.items + (journal)->routes.len; (name)++)
