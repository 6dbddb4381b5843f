/* Cells as clients send them. What these give points into `text`, or lives in the arena. */
#pragma once

#include "node/cells.h"

enum { BATCH_CELLS_MAX = 10000 };

#define TOMBSTONE_BODY SLICE("null")

/* `text` is a row or a column, and `name` says which. */
enum err cell_check_name(struct slice text, const char *name, struct diag *diag);

enum err cell_parse_ref(struct slice text, const char *name, uint64_t *out, struct diag *diag);

/* `text` is all of a body, white space included. */
enum err cell_check_body(struct slice text, struct diag *diag);

/* Adds each cell of {"cells":[...]} to the list, a bad one as refused. It fails only if the batch
 * as a whole is bad. */
enum err cell_parse_batch(struct slice text, struct put_batch *out, struct diag *diag);
