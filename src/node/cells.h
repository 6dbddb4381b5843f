/* The store as its users see it: anyone's cells, kept apart from those that dispatch writes. */
#pragma once

#include "node/node.h"

/* For what it knows of its shards. */
const struct store *node_shards(const struct node *node);

/* One cell to write, and what came of it. */
struct put {
    struct cell cell;
    struct write write; /* Its `result` and `is_repeat` tell the outcome. */
    const char *detail; /* Why, if the result is not OK. */
    struct put_batch *batch;
};

/* Cells that are handed in together, in order, and each succeed or fail alone. */
struct put_batch {
    VEC(struct put) list;
    struct arena arena; /* For whatever the list points to. */
    size_t bytes;       /* About how much memory all of it holds. */
    void (*done)(struct put_batch *batch);

    struct node *node;
    size_t unanswered;
};

void put_batch_fini(struct put_batch *batch);

/* Fails one of the list. `detail` is copied. */
void put_refuse(struct put_batch *batch, struct put *put, enum err err, const char *detail);

/* Writes each cell that has not been refused. On OK it borrows `batch` until `done`, which is
 * called once, perhaps before this returns. ERR_UNAVAILABLE if too much is queued already. */
enum err node_put_cells(struct node *node, struct put_batch *batch, struct diag *diag);

/* A selection, and its reply. The reply may take megabytes, so the reader's thread words it too. */
struct cell_read {
    struct query query;
    uint32_t shard; /* For a query that names no row. */
    enum err (*word)(const struct cell_read *job, struct cells found, struct buf *reply,
                     struct diag *diag);
    void (*done)(struct cell_read *job, enum err err, struct slice reply, const char *detail);

    struct node *node;
    struct read read;
    struct buf reply;
    char key[CELL_ROW_MAX + CELL_COLUMN_MAX];
};

/* Copies the query's key, and borrows `job` until `done`, which is called once, perhaps before
 * this returns. What follows `done` in the struct must be zero. */
void node_read_cells(struct node *node, struct cell_read *job);
