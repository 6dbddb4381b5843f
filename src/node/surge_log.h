/* The surge table, kept as a column of cells that every process on the store follows.
 *
 * Each PUT is the column's next cell, so all apply the same changes in the same order. A cell also
 * names the oldest one still in force, and a process that starts later reads on from there. */
#pragma once

#include "match/surge_json.h"
#include "store/store.h"

#define SURGE_ROW SLICE("dispatch")
#define SURGE_COLUMN SLICE("surge")

/* The table is whole once the store has been drained. Borrows `store`. */
struct surge_log *surge_log_open(uv_loop_t *loop, struct store *store);

/* Then drain the store, which answers every PUT. Free it once the loop has run on. */
void surge_log_close(struct surge_log *log);
void surge_log_free(struct surge_log *log);

/* In thousandths; SURGE_NONE where there is none. */
uint32_t surge_log_at(const struct surge_log *log, struct hex hex, int64_t now_ms);

/* Copies the changes. On OK, `done` is called later: with OK once they are durable, and other
 * processes have had time to read them. */
enum err surge_log_put(struct surge_log *log, struct surge_changes changes,
                       void (*done)(void *context, enum err err, const char *detail), void *context,
                       struct diag *diag);
