/* The surge table, as a bulletin: each PUT is one change. */
#pragma once

#include "match/surge_json.h"
#include "node/bulletin.h"

#define SURGE_COLUMN "surge"

/* The table is whole once the store has been drained. Borrows `store`. */
struct surge_log *surge_log_open(uv_loop_t *loop, struct store *store);

/* Then drain the store, which answers every PUT. Free it once the loop has run on. */
void surge_log_close(struct surge_log *log);
void surge_log_free(struct surge_log *log);

/* In thousandths; SURGE_NONE where there is none. */
uint32_t surge_log_at(const struct surge_log *log, struct hex hex, int64_t now_ms);

/* As bulletin_post(). */
enum err surge_log_put(struct surge_log *log, struct surge_changes changes,
                       void (*done)(void *context, enum err err, const char *detail), void *context,
                       struct diag *diag);
