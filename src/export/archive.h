/* The objects of the archive: cells as JSON Lines in zstd, by the day of their commit in UTC.
 *
 *     day=2027-01-31/183000123-9f86d081884c7d659a2feaa0c55ad015.jsonl.zst
 *
 * The name is the time of the first cell, and a hash of all. So a repeated upload replaces itself,
 * and no upload replaces another, whichever sinks or topics share the prefix. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { ARCHIVE_LINES_MAX = 256 << 20 };

void archive_put_name(struct buf *out, int64_t first_at_ms, struct slice lines);
bool archive_is_name(struct slice name);

/* Both replace what is in `out`. */
void archive_pack(struct buf *out, struct slice lines);
enum err archive_unpack(struct buf *out, struct slice object, struct diag *diag);
