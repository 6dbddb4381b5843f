/* A cell as the value of a Kafka record, and as a line of the archive.
 *
 * They differ only for a body that would break the line, or a reader of it: one with a line break,
 * or with what parsers refuse, such as half a surrogate pair. Its line has the exact bytes as a
 * string in `body_text`, and in `body` the same value on one line, or else null. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "cell/cell.h"

/* Reads either form. The cell borrows from `text` and `arena`. */
enum err cell_line_parse(struct slice text, struct arena *arena, struct cell *out,
                         struct diag *diag);

/* With its line break. Uses `arena` as scratch. */
void cell_line_put(struct buf *out, const struct cell *cell, struct arena *arena);
