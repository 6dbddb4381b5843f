/* A table in memory, kept as a column of cells that every process on the store follows.
 *
 * Each change is the column's next cell, so all apply the same changes in the same order. A cell
 * also names the oldest one still in force, and a process that starts later reads on from there. */
#pragma once

#include "base/json_read.h"
#include "store/store.h"

#define BULLETIN_ROW SLICE("dispatch")

/* A change is plain bytes, aligned for any type, that only these functions understand. */
struct bulletin_kind {
    struct slice column;
    /* Reads a cell's body into `arena`, on a reader's thread. */
    enum err (*parse)(yyjson_val *body, struct arena *arena, struct slice *change,
                      struct diag *diag);
    /* Adds the members of that body. */
    void (*word)(struct buf *out, struct slice change);
    void (*apply)(void *table, uint64_t ref, struct slice change);
    /* The ref of the oldest change that is still needed, or UINT64_MAX. */
    uint64_t (*oldest)(const void *table);
    /* Ten times a second, until the bulletin is closed. */
    void (*sweep)(void *table);
};

/* The table is whole once the store has been drained. Borrows all its arguments. */
struct bulletin *bulletin_open(uv_loop_t *loop, struct store *store,
                               const struct bulletin_kind *kind, void *table);

/* Then drain the store, which answers every change. free() it once the loop has run on. */
void bulletin_close(struct bulletin *bulletin);

/* Copies the change. On OK, `done` is called later: with OK once it is durable, and other
 * processes have had time to read it. */
enum err bulletin_post(struct bulletin *bulletin, struct slice change,
                       void (*done)(void *context, enum err err, const char *detail), void *context,
                       struct diag *diag);
