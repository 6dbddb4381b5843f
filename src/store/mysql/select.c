/* A server sends all that was asked for, even when the visitor has had enough, and LIMIT counts
 * rows, not bytes. So a selection goes in pages, and each row may take only its share of
 * SELECT_BYTES_MAX. For a larger body the server sends just the length. The page ends there, and
 * the next has fewer rows and so larger shares. */
#include "store/mysql/select.h"

#include <inttypes.h>

#include "store/mysql/head.h"

enum { PAGE_ROWS_MIN = SELECT_BYTES_MAX / CELL_BODY_MAX, PAGE_ROWS_MAX = 2048 };

enum field { ROW, COLUMN, REF, ADDED_ID, IS_DELETED, IS_COPY, CREATED_AT, BODY, BODY_LEN };

/* A selection under way. */
struct scan {
    struct query query; /* What is left of it. */
    struct buf key;     /* Holds the part of `query` that moves. */
    db_visit *visit;
    void *context;
};

struct cell row_cell(struct row row)
{
    return (struct cell){.key = {row_bytes(row, ROW), row_bytes(row, COLUMN), row_number(row, REF)},
                         .body = row_bytes(row, BODY),
                         .is_deleted = row_number(row, IS_DELETED) != 0,
                         .is_copy = row_number(row, IS_COPY) != 0,
                         .added_id = row_number(row, ADDED_ID),
                         .created_at_ms = (int64_t)row_number(row, CREATED_AT)};
}

static void put_clause(struct buf *sql, const char *text, struct slice bytes)
{
    buf_put(sql, slice_of(text));
    sql_put_bytes(sql, bytes);
}

static void put_fields(struct buf *sql, const struct query *query, size_t rows)
{
    struct buf body = {0};
    if (query->selection == SELECT_FEED && query->key.column.len > 0) {
        put_clause(&body, "IF(column_name = ", query->key.column);
        buf_put(&body, SLICE(", body, '')"));
    } else {
        buf_put(&body, SLICE("body"));
    }
    buf_put(sql, SLICE("SELECT " SQL_CELL_FIELDS ", IF(LENGTH("));
    buf_put(sql, buf_slice(&body));
    buf_printf(sql, ") <= %zu, ", SELECT_BYTES_MAX / MAX(rows, PAGE_ROWS_MIN));
    buf_put(sql, buf_slice(&body));
    buf_put(sql, SLICE(", NULL), LENGTH("));
    buf_put(sql, buf_slice(&body));
    buf_put_char(sql, ')');
    buf_fini(&body);
}

static void put_versions(struct buf *sql, const struct query *query, size_t rows)
{
    put_fields(sql, query, rows);
    put_clause(sql,
               " FROM schemaless_cells FORCE INDEX (uq_cell) WHERE row_key = ", query->key.row);
    put_clause(sql, " AND column_name = ", query->key.column);
    bool is_latest = query->selection == SELECT_LATEST;
    buf_printf(
        sql, " AND ref_key %s %" PRIu64 " AND added_id <= " SQL_CONFIRMED_ID " ORDER BY ref_key%s",
        is_latest ? "<=" : ">=", query->key.ref, is_latest ? " DESC" : "");
}

/* It hops from column to column, however many versions each has. A column that has no confirmed
 * cell comes as a row of its name alone, so that it still counts towards the page. */
static void put_row(struct buf *sql, const struct query *query, size_t rows)
{
    put_fields(sql, query, rows);
    put_clause(sql,
               " FROM (SELECT name AS column_name, (SELECT added_id FROM schemaless_cells"
               " FORCE INDEX (uq_cell) WHERE row_key = ",
               query->key.row);
    put_clause(sql,
               " AND column_name = name AND added_id <= " SQL_CONFIRMED_ID
               " ORDER BY row_key DESC, column_name DESC, ref_key DESC LIMIT 1) AS id FROM (SELECT "
               "column_name AS name"
               " FROM schemaless_cells FORCE INDEX (uq_cell) WHERE row_key = ",
               query->key.row);
    put_clause(sql, " AND column_name > ", query->key.column);
    buf_printf(sql,
               " GROUP BY row_key, column_name ORDER BY row_key, column_name LIMIT %zu)"
               " AS names LIMIT %zu) AS latest LEFT JOIN (SELECT added_id, row_key, ref_key, body,"
               " is_deleted, is_copy, created_at FROM schemaless_cells) AS cells ON added_id = id"
               " ORDER BY column_name",
               rows, rows);
}

static void put_feed(struct buf *sql, const struct query *query, size_t rows)
{
    bool is_head = query->selection == SELECT_HEAD;
    put_fields(sql, query, rows);
    buf_printf(sql,
               " FROM schemaless_cells FORCE INDEX (PRIMARY) WHERE added_id > %" PRIu64
               " AND added_id <= " SQL_CONFIRMED_ID " ORDER BY added_id%s",
               is_head ? 0 : query->after, is_head ? " DESC" : "");
}

static void put_entries(struct buf *sql, const struct query *query, size_t rows)
{
    (void)rows;
    put_clause(sql, "SELECT entry, '', 0, 0, 0, 0, 0, '', 0 FROM index_entries WHERE index_name = ",
               query->key.column);
    put_clause(sql, " AND entry >= ", query->key.row);
    if (query->end.len > 0)
        put_clause(sql, " AND entry < ", query->end);
    buf_printf(sql, " ORDER BY entry%s", query->selection == SELECT_INDEX ? "" : " DESC");
}

static void put_checkpoints(struct buf *sql, const struct query *query, size_t rows)
{
    (void)rows;
    put_clause(sql,
               "SELECT '', follower, fingerprint, added_id, 0, 0, 0, '', 0 FROM checkpoints"
               " WHERE follower >= ",
               query->key.column);
    buf_put(sql, SLICE(" ORDER BY follower"));
}

static void (*const put_selection[])(struct buf *sql, const struct query *query, size_t rows) = {
    [SELECT_HISTORY] = put_versions,
    [SELECT_LATEST] = put_versions,
    [SELECT_ROW] = put_row,
    [SELECT_FEED] = put_feed,
    [SELECT_HEAD] = put_feed,
    [SELECT_INDEX] = put_entries,
    [SELECT_INDEX_DOWNWARD] = put_entries,
    [SELECT_CHECKPOINTS] = put_checkpoints,
};

/* Keeps `key`, or else the very next key in the order of bytes. */
static struct slice keep(struct scan *scan, struct slice key, bool wants_next)
{
    scan->key.len = 0;
    buf_put(&scan->key, key);
    if (wants_next)
        buf_put_char(&scan->key, '\0');
    return buf_slice(&scan->key);
}

/* Narrows the query to what follows `cell`. */
static void pass(struct scan *scan, const struct cell *cell)
{
    struct query *query = &scan->query;
    switch (query->selection) {
    case SELECT_HISTORY:
        query->key.ref = cell->key.ref + 1;
        break;
    case SELECT_ROW:
    case SELECT_CHECKPOINTS:
        query->key.column = keep(scan, cell->key.column, query->selection == SELECT_CHECKPOINTS);
        break;
    case SELECT_FEED:
        query->after = cell->added_id;
        break;
    case SELECT_INDEX:
        query->key.row = keep(scan, cell->key.row, true);
        break;
    case SELECT_INDEX_DOWNWARD:
        query->end = keep(scan, cell->key.row, false);
        if (query->end.len == 0) /* Nothing is lower, and an empty end would mean no bound. */
            query->limit = 0;
        break;
    case SELECT_LATEST:
    case SELECT_HEAD:
        break;
    }
}

static void take_row(struct scan *scan, struct row row)
{
    struct cell cell = row_cell(row);
    if (row.values[ADDED_ID] != NULL)
        scan->query.limit = scan->visit(scan->context, &cell) ? scan->query.limit - 1 : 0;
    pass(scan, &cell);
}

static enum err read_page(struct mysql_link *link, struct scan *scan, struct diag *diag)
{
    struct query *query = &scan->query;
    size_t page_rows = MAX(link->page_rows, PAGE_ROWS_MIN);
    size_t wanted = MIN(query->limit, page_rows);
    TRY(head_begin_read(link, diag));
    put_selection[query->selection](&link->session.sql, query, wanted);
    buf_printf(&link->session.sql, " LIMIT %zu", wanted);
    TRY(head_send_read(link, diag));

    size_t count = 0, largest = 1;
    bool is_cut = false;
    for (struct row row; session_next(&link->session, &row); count++) {
        largest = MAX(largest, row_number(row, BODY_LEN));
        is_cut |= row.values[BODY] == NULL && row.values[ADDED_ID] != NULL;
        if (!is_cut && query->limit > 0)
            take_row(scan, row);
    }
    if (count < wanted && !is_cut)
        query->limit = 0;
    /* It grows by steps, since the server reads even the bodies that it does not send. */
    if (is_cut || count == page_rows)
        link->page_rows = MIN(MIN(4 * page_rows, PAGE_ROWS_MAX), SELECT_BYTES_MAX / largest);
    return session_finish(&link->session, diag);
}

enum err link_select(struct mysql_link *link, const struct query *query, db_visit *visit,
                     void *context, struct diag *diag)
{
    struct scan scan = {*query, .visit = visit, .context = context};
    if (query->selection == SELECT_LATEST || query->selection == SELECT_HEAD)
        scan.query.limit = MIN(query->limit, 1);
    enum err err = OK;
    while (err == OK && scan.query.limit > 0)
        err = read_page(link, &scan, diag);
    buf_fini(&scan.key);
    return err;
}
