#include "export/binlog_rows.h"

#include <time.h>

/* MariaDB writes the first version of row events, and MySQL the second. */
enum event_type {
    QUERY = 2,
    XID = 16,
    TABLE_MAP = 19,
    WRITE_ROWS_V1 = 23,
    UPDATE_ROWS_V1 = 24,
    WRITE_ROWS_V2 = 30,
    UPDATE_ROWS_V2 = 31,
    XA_PREPARE = 38,
};

enum { TABLE_ID_BYTES = 6, FLAGS_BYTES = 2, COLUMNS_MAX = 10 };

struct layout {
    struct slice name;
    struct slice signature; /* As a table map has it: the columns' types, then their sizes. */
    size_t count;
    int widths[COLUMNS_MAX]; /* In bytes. -n stands for a length of n bytes, and then that many. */
};

enum cell_column { ADDED_ID, ROW_KEY, COLUMN_NAME, REF_KEY, BODY, IS_DELETED, CREATED_AT, IS_COPY };
enum head_column { CONFIRMED_ID = 3 };

/* The tables of store/mysql/link.c. */
static const struct layout cells_layout = {
    SLICE_INIT("schemaless_cells"),
    SLICE_INIT("\x08"
               "\x08\x0F\x0F\x08\xFC\x01\x12\x01"
               "\x06"
               "\x40\x00\x40\x00\x03\x03"),
    8,
    {8, -1, -1, 8, -3, 1, 7, 1},
};
static const struct layout head_layout = {
    SLICE_INIT("schemaless_head"),
    SLICE_INIT("\x0A"
               "\x01\x03\x08\x08\x08\x08\x08\x03\x03\x0F"
               "\x02"
               "\x00\x02"),
    10,
    {1, 4, 8, 8, 8, 8, 8, 4, 4, -2},
};

/* Once it has run short, it gives only empty bytes. */
struct cursor {
    struct slice rest;
    bool is_short;
};

static struct slice take(struct cursor *cursor, size_t len)
{
    if (len > cursor->rest.len) {
        cursor->rest.len = 0;
        cursor->is_short = true;
        return (struct slice){0};
    }
    struct slice taken = {cursor->rest.data, len};
    if (len > 0)
        cursor->rest = (struct slice){taken.data + len, cursor->rest.len - len};
    return taken;
}

static uint64_t number_of(struct slice little_endian)
{
    uint64_t number = 0;
    for (size_t i = little_endian.len; i > 0; i--)
        number = number << 8 | (uint8_t)little_endian.data[i - 1];
    return number;
}

static uint64_t take_number(struct cursor *cursor, size_t len)
{
    return number_of(take(cursor, len));
}

static struct slice take_name(struct cursor *cursor)
{
    struct slice name = take(cursor, take_number(cursor, 1));
    take(cursor, 1); /* Its NUL. */
    return name;
}

static size_t bitmap_bytes(size_t bits)
{
    return (bits + 7) / 8;
}

/* An image has the columns that `present` has a bit for. The others come out empty. */
static void take_image(struct cursor *cursor, const struct layout *layout, uint64_t present,
                       struct slice *values)
{
    take(cursor, bitmap_bytes((size_t)__builtin_popcountll(present))); /* None of ours is NULL. */
    for (size_t i = 0; i < layout->count; i++) {
        int width = present >> i & 1 ? layout->widths[i] : 0;
        values[i] = take(cursor, width >= 0 ? (size_t)width : take_number(cursor, (size_t)-width));
    }
}

static uint64_t all_columns(const struct layout *layout)
{
    return (UINT64_C(1) << layout->count) - 1;
}

static uint64_t take_bitmap(struct cursor *cursor, const struct layout *layout)
{
    return take_number(cursor, bitmap_bytes(layout->count)) & all_columns(layout);
}

/* DATETIME(3) is big-endian. From the top: a sign bit, 17 bits of year * 13 + month, 5 of day, 5 of
 * hour, 6 of minute, 6 of second, and 16 of ten-thousandths. */
static int64_t epoch_ms_of(struct slice datetime)
{
    uint64_t bits = __builtin_bswap64(number_of(datetime)) >> 8;
    int months = (int)(bits >> 38 & 0x1FFFF);
    struct tm parts = {.tm_year = months / 13 - 1900,
                       .tm_mon = months % 13 - 1,
                       .tm_mday = (int)(bits >> 33 & 31),
                       .tm_hour = (int)(bits >> 28 & 31),
                       .tm_min = (int)(bits >> 22 & 63),
                       .tm_sec = (int)(bits >> 16 & 63)};
    return (int64_t)timegm(&parts) * 1000 + (int64_t)(bits & 0xFFFF) / 10;
}

static enum err map_table(struct binlog_table *table, const struct layout *layout,
                          struct slice database, struct cursor cursor, struct diag *diag)
{
    uint64_t id = take_number(&cursor, TABLE_ID_BYTES);
    take(&cursor, FLAGS_BYTES);
    if (table->id == id) /* It may be another table's now. */
        table->is_mapped = false;
    if (!slice_eq(take_name(&cursor), database) || !slice_eq(take_name(&cursor), layout->name))
        return OK;
    if (!slice_take_prefix(&cursor.rest, layout->signature))
        return FAIL(diag, ERR_CORRUPT, "%s has other columns than Hailer gave it",
                    layout->name.data);
    *table = (struct binlog_table){true, id};
    return OK;
}

/* Passes what precedes the bitmaps of a row event, if the event is of this table. */
static bool enter_rows(struct cursor *cursor, const struct binlog_table *table, bool is_v2)
{
    if (take_number(cursor, TABLE_ID_BYTES) != table->id || !table->is_mapped)
        return false;
    take(cursor, FLAGS_BYTES);
    if (is_v2)
        take(cursor, take_number(cursor, 2) - 2); /* Extras, whose length counts itself. */
    take(cursor, 1);                              /* The number of columns. */
    return true;
}

static enum err check_whole(const struct cursor *cursor, struct diag *diag)
{
    return cursor->is_short ? FAIL(diag, ERR_CORRUPT, "a row event is cut short") : OK;
}

static void hold(struct binlog_rows *rows, struct slice images)
{
    if (rows->given > 0)
        buf_consume(&rows->held, rows->given);
    rows->committed -= rows->given;
    rows->given = 0;
    if (rows->held.len + images.len > BINLOG_HELD_MAX)
        rows->held.len = rows->committed = 0;
    buf_put(&rows->held, images);
}

static enum err take_inserts(struct binlog_rows *rows, struct cursor cursor, bool is_v2,
                             struct diag *diag)
{
    if (!enter_rows(&cursor, &rows->cells, is_v2) ||
        take_bitmap(&cursor, &cells_layout) != all_columns(&cells_layout))
        return OK;
    struct slice images = cursor.rest, values[COLUMNS_MAX];
    while (cursor.rest.len > 0)
        take_image(&cursor, &cells_layout, all_columns(&cells_layout), values);
    TRY(check_whole(&cursor, diag));
    hold(rows, images);
    return OK;
}

/* The head has one row. With binlog_row_image MINIMAL, each image has only some of its columns. */
static enum err take_update(struct binlog_rows *rows, struct cursor cursor, bool is_v2,
                            struct diag *diag)
{
    if (!enter_rows(&cursor, &rows->head, is_v2))
        return OK;
    uint64_t before = take_bitmap(&cursor, &head_layout);
    uint64_t after = take_bitmap(&cursor, &head_layout);
    struct slice values[COLUMNS_MAX];
    take_image(&cursor, &head_layout, before, values);
    take_image(&cursor, &head_layout, after, values);
    TRY(check_whole(&cursor, diag));
    rows->uncommitted_mark = MAX(rows->uncommitted_mark, number_of(values[CONFIRMED_ID]));
    return OK;
}

enum err binlog_rows_take(struct binlog_rows *rows, unsigned type, struct slice event,
                          struct diag *diag)
{
    struct cursor cursor = {event, false};
    switch (type) {
    case TABLE_MAP:
        TRY(map_table(&rows->cells, &cells_layout, rows->database, cursor, diag));
        return map_table(&rows->head, &head_layout, rows->database, cursor, diag);
    case WRITE_ROWS_V1:
    case WRITE_ROWS_V2:
        return take_inserts(rows, cursor, type == WRITE_ROWS_V2, diag);
    case UPDATE_ROWS_V1:
    case UPDATE_ROWS_V2:
        return take_update(rows, cursor, type == UPDATE_ROWS_V2, diag);
    case XID:
        rows->committed = rows->held.len;
        rows->confirmed_id = MAX(rows->confirmed_id, rows->uncommitted_mark);
        return OK;
    case QUERY: /* BEGIN or ROLLBACK, say. What came before it has no commit that we trust. */
    case XA_PREPARE:
        rows->held.len = rows->committed;
        rows->uncommitted_mark = 0;
        return OK;
    default:
        return OK;
    }
}

bool binlog_rows_next(struct binlog_rows *rows, uint64_t after, struct cell *out)
{
    while (rows->given < rows->committed && after < rows->confirmed_id) {
        struct cursor cursor = {{rows->held.data + rows->given, rows->committed - rows->given},
                                false};
        struct slice values[COLUMNS_MAX];
        take_image(&cursor, &cells_layout, all_columns(&cells_layout), values);
        uint64_t added_id = number_of(values[ADDED_ID]);
        if (added_id > after + 1)
            return false;
        rows->given = rows->committed - cursor.rest.len;
        if (added_id <= after)
            continue;
        *out = (struct cell){{values[ROW_KEY], values[COLUMN_NAME], number_of(values[REF_KEY])},
                             values[BODY],
                             .is_deleted = number_of(values[IS_DELETED]) != 0,
                             .is_copy = number_of(values[IS_COPY]) != 0,
                             .added_id = added_id,
                             .created_at_ms = epoch_ms_of(values[CREATED_AT])};
        return true;
    }
    return false;
}

void binlog_rows_fini(struct binlog_rows *rows)
{
    buf_fini(&rows->held);
}
