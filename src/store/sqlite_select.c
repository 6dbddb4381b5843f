#include "store/sqlite_select.h"

static enum err scan(struct sqlite *sqlite, sqlite3_stmt *rows, size_t limit, db_visit *visit,
                     void *context, struct diag *diag)
{
    enum err err = OK;
    int code = SQLITE_DONE;
    for (; err == OK && limit > 0 && (code = sqlite3_step(rows)) == SQLITE_ROW; limit--) {
        struct cell cell = statement_cell(rows);
        err = visit(context, &cell);
    }
    TRY(statement_finish(sqlite, rows, code, diag));
    return err;
}

static int compare_refs(const void *left, const void *right, void *is_descending)
{
    uint64_t a = ((const struct version *)left)->ref;
    uint64_t b = ((const struct version *)right)->ref;
    return *(const bool *)is_descending ? (a < b) - (a > b) : (a > b) - (a < b);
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

static enum err select_by_key(struct sqlite *sqlite, const struct query *query, db_visit *visit,
                              void *context, struct diag *diag)
{
    struct version_range range = {query->key, sqlite->last_id, query->limit,
                                  query->selection == SELECT_LATEST};
    TRY(sqlite_find_versions(sqlite, &range, diag));
    for (size_t i = 0; i < sqlite->found.len; i++) {
        uint64_t before = sqlite->found.items[i].added_id - 1;
        TRY(scan(sqlite, statement_bind(sqlite, CELLS_AFTER, (struct cell_key){0}, before), 1,
                 visit, context, diag));
    }
    return OK;
}

enum err sqlite_select(struct sqlite *sqlite, const struct query *query, db_visit *visit,
                       void *context, struct diag *diag)
{
    static const enum statement scans[] = {[SELECT_FEED] = CELLS_AFTER,
                                           [SELECT_INDEX] = ENTRIES_AFTER,
                                           [SELECT_CHECKPOINT] = CHECKPOINT};
    if (query->selection == SELECT_HISTORY || query->selection == SELECT_LATEST)
        return select_by_key(sqlite, query, visit, context, diag);
    return scan(sqlite, statement_bind(sqlite, scans[query->selection], query->key, query->after),
                query->limit, visit, context, diag);
}
