/* Users' text on its way to a terminal, which must show it and never obey it. */
#pragma once

#include <stdio.h>

#include "base/buf.h"

/* Writes control characters, and those that reorder or break a line, as \u001b. A byte that is not
 * UTF-8 becomes U+FFFD. */
void terminal_put_text(struct buf *out, struct slice text);

/* The same JSON value as `json`, on one line and as safe. */
void terminal_put_json(struct buf *out, struct slice json);

/* `label` is ours, and `text` is made safe. */
void terminal_print_line(FILE *to, const char *label, const char *text);

/* The columns that safe text takes. */
size_t terminal_width(struct slice text);

/* As much of the start of safe text as fits in `width` columns. */
struct slice terminal_cut(struct slice text, size_t width);
