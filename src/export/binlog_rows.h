/* Picks one shard's cells out of a row binlog. No I/O.
 *
 * The binlog shows a cell before any replica has it, and a failover may then give its id to
 * another. So cells are held until a committed change of the head row raises `confirmed_id` over
 * them.
 *
 * Nothing depends on seeing every event. A cell is given only if it is the very next in the feed,
 * and whatever is missed, dropped or not understood is a gap, which the caller fills from the
 * table.
 */
#pragma once

#include "base/error.h"
#include "cell/cell.h"

/* A few of the largest transactions. Past it, what is held is dropped. */
enum { BINLOG_HELD_MAX = 12 << 20 };

/* Set `database`, which is borrowed; the rest starts zeroed. */
struct binlog_rows {
    struct slice database;
    uint64_t confirmed_id;

    struct binlog_table {
        bool is_mapped;
        uint64_t id; /* What the server calls it for now. */
    } cells, head;

    struct buf
        held; /* Row images. Those before `committed` are final, and before `given`, spent. */
    size_t given, committed;
    uint64_t uncommitted_mark;
};

void binlog_rows_fini(struct binlog_rows *rows);

/* Takes an event of any type, without its common header and its checksum. ERR_CORRUPT if it is
 * malformed, or shows one of our tables with other columns. */
enum err binlog_rows_take(struct binlog_rows *rows, unsigned type, struct slice event,
                          struct diag *diag);

/* Gives cell number `after` + 1, with its body as stored, if it is held and confirmed. The cell is
 * borrowed until the next event. */
bool binlog_rows_next(struct binlog_rows *rows, uint64_t after, struct cell *out);
