/* Holds the cells of an archive on their way to a store: each once, however often it was archived.
 *
 * There may be more than memory holds, so they go into a temporary SQLite database, which joins and
 * sorts them on disk. A failure is kept until stage_check(), and other calls then do nothing. */
#pragma once

#include "base/error.h"
#include "cell/cell.h"

struct stage *stage_new(void);
void stage_free(struct stage *stage);
enum err stage_check(const struct stage *stage, struct diag *diag);

enum arrival {
    ARRIVAL_NEW,
    ARRIVAL_REPEAT,
    ARRIVAL_RIVAL, /* Another cell has its key. Of the two, the one committed later stays. */
};

/* Copies a cell of the archive. */
enum arrival stage_add(struct stage *stage, const struct cell *cell);

/* Copies a cell that was not in the archive, and has no `added_id`. False if its key is taken. */
bool stage_add_made(struct stage *stage, const struct cell *cell);
void stage_remove(struct stage *stage, struct cell_key key);

/* Gives each run of ids that a shard's cells skip. */
bool stage_next_gap(struct stage *stage, uint32_t *shard, uint64_t *first, uint64_t *last);

/* Whether the cells come from more than one shard. */
bool stage_is_sharded(struct stage *stage);

enum stage_list {
    /* The offers whose claim is not there, by the claim's ref. */
    LIST_UNCLAIMED,
    /* The latest status of each live trip that lacks its request, or that has a driver and is not
     * what that driver's last claim names. A claim that was not in the archive backs nothing. */
    LIST_UNBACKED,
    /* Idempotency keys, and drivers' last claims, that lead to a part of a trip that is missing. */
    LIST_DANGLING,
    /* The claims, other than a driver's last, that name a status past the end of their trip. */
    LIST_UNRESOLVED,
    /* Every cell, by time, except that each trip's and each driver's keep their own order. */
    LIST_ALL,
};

/* Gives the list's next cell, which is valid until the next such call. The list is fixed at its
 * first cell, so the stage may be changed meanwhile. */
bool stage_next(struct stage *stage, enum stage_list list, struct cell *out);
