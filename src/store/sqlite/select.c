#include "store/sqlite/select.h"

/* A visitor, and whether it has had enough. */
struct visit {
    db_visit *visit;
    void *context;
    size_t left;
};

static enum err scan(struct sqlite *sqlite, sqlite3_stmt *rows, size_t limit, struct visit *visit,
                     struct diag *diag)
{
    int code = SQLITE_DONE;
    for (; limit > 0 && visit->left > 0 && (code = sqlite3_step(rows)) == SQLITE_ROW; limit--) {
        struct cell cell = statement_cell(rows);
        visit->left = visit->visit(visit->context, &cell) ? visit->left - 1 : 0;
    }
    return statement_finish(sqlite, rows, code, diag);
}

static enum err scan_feed(struct sqlite *sqlite, uint64_t after, size_t limit, struct visit *visit,
                          struct diag *diag)
{
    sqlite3_stmt *rows =
        statement_bind(sqlite, CELLS_AFTER, (struct cell_key){0}, MIN(after, INT64_MAX));
    return scan(sqlite, rows, limit, visit, diag);
}

static int compare_refs(const void *left, const void *right, void *is_descending)
{
    uint64_t a = ((const struct version *)left)->ref;
    uint64_t b = ((const struct version *)right)->ref;
    return *(const bool *)is_descending ? ORDER_OF(b, a) : ORDER_OF(a, b);
}

enum err sqlite_find_versions(struct sqlite *sqlite, const struct version_range *range,
                              struct diag *diag)
{
    versions *found = &sqlite->found;
    bool is_descending = range->is_descending;
    sqlite3_stmt *rows =
        statement_bind(sqlite, is_descending ? KEYS_DOWNWARD : KEYS_UPWARD, range->from, 0);
    int code = SQLITE_DONE;
    for (found->len = 0; found->len < range->limit && (code = sqlite3_step(rows)) == SQLITE_ROW;)
        *VEC_PUSH(found) = (struct version){(uint64_t)sqlite3_column_int64(rows, 0),
                                            (uint64_t)sqlite3_column_int64(rows, 1)};
    TRY(statement_finish(sqlite, rows, code, diag));

    ASSERT(sqlite->recent != NULL);
    recent_find(sqlite->recent, sqlite->pin, range, found);
    if (found->len > 1)
        qsort_r(found->items, found->len, sizeof *found->items, compare_refs, &is_descending);

    /* While its generation is being filed, a key is in both places. */
    size_t kept = 0;
    for (size_t i = 0; i < found->len && kept < range->limit; i++)
        if (kept == 0 || found->items[i].ref != found->items[kept - 1].ref)
            found->items[kept++] = found->items[i];
    found->len = kept;
    return OK;
}

static enum err select_versions(struct sqlite *sqlite, struct cell_key from, bool only_latest,
                                struct visit *visit, struct diag *diag)
{
    struct version_range range = {from, sqlite->last_id, only_latest ? 1 : visit->left,
                                  only_latest};
    if (from.ref > CELL_REF_MAX)
        return OK;
    TRY(sqlite_find_versions(sqlite, &range, diag));
    for (size_t i = 0; i < sqlite->found.len; i++)
        TRY(scan_feed(sqlite, sqlite->found.items[i].added_id - 1, 1, visit, diag));
    return OK;
}

struct column_text {
    char text[CELL_COLUMN_MAX];
    size_t len;
};

static bool take_column(void *context, const struct cell *cell)
{
    struct column_text *column = context;
    column->len = MIN(cell->key.column.len, sizeof column->text);
    memcpy(column->text, cell->key.column.data, column->len);
    return false;
}

static int compare_slices(const void *a, const void *b)
{
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

/* Merges the row's filed columns, which it hops between in the tree, with those in memory. */
static enum err merge_columns(struct sqlite *sqlite, struct cell_key key,
                              const struct slice *recent, size_t count, struct visit *visit,
                              struct diag *diag)
{
    struct column_text current;
    for (size_t next = 0; visit->left > 0;) {
        struct column_text filed = {0};
        TRY(scan(sqlite, statement_bind(sqlite, COLUMN_AFTER, key, 0), 1,
                 &(struct visit){take_column, &filed, 1}, diag));
        while (next < count && slice_compare(recent[next], key.column) <= 0)
            next++;
        current = filed;
        key.column = (struct slice){current.text, current.len};
        if (next < count && (filed.len == 0 || slice_compare(recent[next], key.column) < 0))
            key.column = recent[next];
        if (key.column.len == 0)
            break;
        TRY(select_versions(sqlite, key, true, visit, diag));
    }
    return OK;
}

static enum err select_row(struct sqlite *sqlite, struct cell_key key, struct visit *visit,
                           struct diag *diag)
{
    column_names names = {0};
    recent_columns(sqlite->recent, sqlite->pin, key.row, &names);
    if (names.len > 1)
        qsort(names.items, names.len, sizeof *names.items, compare_slices);
    key.ref = CELL_REF_MAX;
    enum err err = merge_columns(sqlite, key, names.items, names.len, visit, diag);
    free(names.items);
    return err;
}

static enum err select_index(struct sqlite *sqlite, const struct query *query, struct visit *visit,
                             struct diag *diag)
{
    char beyond_all[INDEX_ENTRY_MAX + 1];
    struct slice end = query->end;
    if (end.len == 0)
        end = (struct slice){memset(beyond_all, 0xFF, sizeof beyond_all), sizeof beyond_all};
    enum statement which = query->selection == SELECT_INDEX ? ENTRIES_UPWARD : ENTRIES_DOWNWARD;
    sqlite3_stmt *rows = statement_bind(sqlite, which, query->key, 0);
    sqlite3_bind_blob(rows, END, end.data, (int)end.len, NULL);
    return scan(sqlite, rows, SIZE_MAX, visit, diag);
}

enum err sqlite_select(struct sqlite *sqlite, const struct query *query, db_visit *visitor,
                       void *context, struct diag *diag)
{
    struct visit visit = {visitor, context, query->limit};
    switch (query->selection) {
    case SELECT_HISTORY:
    case SELECT_LATEST:
        return select_versions(sqlite, query->key, query->selection == SELECT_LATEST, &visit, diag);
    case SELECT_ROW:
        return select_row(sqlite, query->key, &visit, diag);
    case SELECT_FEED:
        return scan_feed(sqlite, query->after, SIZE_MAX, &visit, diag);
    case SELECT_HEAD:
        return scan_feed(sqlite, sqlite->last_id - 1, 1, &visit, diag);
    case SELECT_CHECKPOINTS:
        return scan(sqlite, statement_bind(sqlite, CHECKPOINTS, query->key, 0), SIZE_MAX, &visit,
                    diag);
    default:
        return select_index(sqlite, query, &visit, diag);
    }
}
