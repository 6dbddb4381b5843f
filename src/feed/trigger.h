/* Triggers: durable followers of one column.
 *
 * A trigger sees each cell of its column at least once, in its shard's order. On each shard it has
 * a checkpoint, and a lease that makes one process its runner there; the others stand by. A cell
 * whose task fails is tried again with back-off, and in the end is set aside on a list, from which
 * it can be replayed. */
#pragma once

#include "store/store.h"

/* Changes to indexes, in order. Zeroed, there are none. */
struct changes {
    VEC(struct index_change) list;
    struct arena entries;
};

/* Copies `entry`, and borrows `index`. */
void changes_add(struct changes *changes, struct slice index, struct slice entry, bool is_removal);
void changes_fini(struct changes *changes);

/* What a trigger makes of one cell. */
struct finding {
    struct changes *changes; /* They are stored together with the checkpoint. */
    struct buf *work;        /* Whatever is put here becomes a task. */
};

struct task {
    struct slice work;
    /* Call it once, and not from inside `handle`. ERR_UNAVAILABLE blames the store: the task is
     * then tried for as long as it takes. `detail` words any failure. */
    void (*done)(struct task *task, enum err err, const char *detail);
};

struct trigger {
    struct slice name;     /* As users know it. */
    struct slice follower; /* As the store knows it. */
    struct slice column;
    bool skips_history; /* With no checkpoint yet, it starts from the end of the feed. */
    size_t window;      /* How many tasks may be unfinished on one shard. */

    /* On a reader thread. ERR_CORRUPT passes over the cell. */
    enum err (*scan)(const struct trigger *trigger, struct reader *reader, const struct cell *cell,
                     const struct finding *out);
    /* On the loop, if `scan` makes tasks. */
    void (*handle)(const struct trigger *trigger, struct task *task);
};

/* Scans a cell, unless it is of another column. Only ERR_UNAVAILABLE comes out. */
enum err trigger_scan(const struct trigger *trigger, struct reader *reader, const struct cell *cell,
                      const struct finding *out);
