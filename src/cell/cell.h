/* A cell: (row, column, ref) -> body, written once and never changed. */
#pragma once

#include "base/buf.h"

enum { CELL_ROW_MAX = 64, CELL_COLUMN_MAX = 64, CELL_BODY_MAX = 1 << 20 };

#define CELL_REF_MAX INT64_MAX

/* The highest `ref` of a column is its latest cell. */
struct cell_key {
    struct slice row, column;
    uint64_t ref;
};

struct cell {
    struct cell_key key;
    struct slice body; /* JSON. */
    bool is_deleted;
    bool is_copy; /* It has been in another feed, and came by a move or a restore. */

    /* The store sets these. */
    uint32_t shard;
    uint64_t added_id; /* Its place in the shard's commit order, from 1. */
    int64_t created_at_ms;
};

struct cells {
    struct cell *items;
    size_t len;
    bool has_more; /* Perhaps. */
};

/* A place in the feed. The fingerprint, of key and time, tells whether the cell at `added_id` is
 * still the one that was seen there: after a restore, the same id belongs to another, or to a copy.
 * Zeroed, it is the start. */
struct position {
    uint64_t added_id;
    uint32_t fingerprint;
};

struct position cell_position(const struct cell *cell);

void cell_put_json(struct buf *out, const struct cell *cell);
