/* Decides which cells of a batch to insert, and how each write comes out, given which keys the
 * shard already has. It is as if the writes were applied one by one. No I/O. */
#pragma once

#include "base/map.h"
#include "base/mem.h"
#include "store/body.h"
#include "store/db.h"

/* One distinct key of the batch. */
struct plan_key {
    struct map_link link;
    struct slice bytes;
    struct cell_key key;
    struct plan_cell *cells; /* All that want it. */
    struct cell *winner;     /* The one to insert, if any. */
    bool is_stored;
};

struct plan {
    struct arena arena;
    struct map map;
    struct list *writes;
    struct plan_cell *cells; /* Of all the writes, in order. */
    size_t cell_count;

    VEC(struct plan_key *) keys;
    size_t stored_count;
    uint64_t last_stored_id;

    VEC(struct cell *) fresh; /* To insert, in order. */
};

/* Borrows the writes. */
void plan_init(struct plan *plan, struct list *writes);
void plan_fini(struct plan *plan);

/* Tells of a cell that the shard has, with its body as stored. */
void plan_note_stored(struct plan *plan, struct body_codec *codec, const struct cell *stored);

/* Fills `fresh`, and sets the results that the writes will have once those cells are committed.
 * Call it again after noting more. */
void plan_decide(struct plan *plan);

/* Gives each cell its id and time, now that `fresh` is committed. */
void plan_settle(struct plan *plan, uint64_t first_id, int64_t now_ms);
