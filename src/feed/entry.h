/* The parts of index entries, spelled so that the order of bytes is the order of values, and no
 * part is the beginning of another. */
#pragma once

#include "base/buf.h"
#include "base/json_read.h"

/* Longer text sorts by its beginning, and is told apart by a hash. */
enum { ENTRY_TEXT_MAX = 200 };

/* `text` is UTF-8. */
void entry_put_text(struct buf *out, struct slice text);

void entry_put_u64(struct buf *out, uint64_t value);
uint64_t entry_u64(const char *bytes);

/* null, false, true, numbers, then strings. Anything else counts as null. */
void entry_put_json(struct buf *out, yyjson_val *value);

/* A byte above the first of any part: after a prefix, it bounds all that begin so. */
#define ENTRY_BEYOND '\xFF'
