/* Binlog events. Each part is one: its type, in a byte, and then its body. */
#include "export/binlog_rows.h"
#include "fuzz.h"

static struct binlog_rows rows;
static uint64_t given;

static void take_event(struct slice part)
{
    struct diag diag;
    if (part.len == 0 || binlog_rows_take(&rows, (uint8_t)part.data[0],
                                          (struct slice){part.data + 1, part.len - 1}, &diag) != OK)
        return;
    for (struct cell cell; binlog_rows_next(&rows, given, &cell);) {
        struct slice committed = {rows.held.data, rows.committed};
        given++;
        ASSERT(cell.added_id == given && given <= rows.confirmed_id);
        ASSERT(lies_within(cell.key.row, committed) && lies_within(cell.key.column, committed) &&
               lies_within(cell.body, committed));
    }
}

FUZZ(input)
{
    rows = (struct binlog_rows){.database = SLICE("ours")};
    given = 0;
    for_each_part(input, take_event);
    binlog_rows_fini(&rows);
}
