/* Reads of cells, and of the shards that hold them. */
#include "api/cell_json.h"
#include "api/handlers.h"
#include "base/json_write.h"

enum {
    PAGE_CELLS = 1000,
    PAGE_CELLS_MAX = 10000,
    /* A few bytes of request can ask for megabytes, and a client can ask and never read. */
    UNREAD_BYTES_MAX = 32 << 20,
};

/* A request whose reply comes later. */
struct pending {
    struct cell_read job;
    struct exchange *exchange;
};

static void on_read(struct cell_read *job, enum err err, struct slice reply, const char *detail)
{
    struct pending *pending = CONTAINER_OF(job, struct pending, job);
    if (err != OK)
        reply_error(pending->exchange, err, detail);
    else if (exchange_backlog(pending->exchange) > UNREAD_BYTES_MAX)
        reply_error(pending->exchange, ERR_UNAVAILABLE, "this connection has too much unread");
    else
        reply_json(pending->exchange, 200, reply);
    free(pending);
}

static enum err start_read(struct call *call, const struct cell_read *job)
{
    struct pending *pending = mem_alloc(sizeof *pending);
    *pending = (struct pending){*job, call->exchange};
    pending->job.done = on_read;
    node_read_cells(call->api->node, &pending->job);
    return OK;
}

static enum err word_cell(const struct cell_read *job, struct cells found, struct buf *out,
                          struct diag *diag)
{
    bool is_latest = job->query.selection == SELECT_LATEST;
    if (found.len == 0 || (!is_latest && found.items[0].key.ref != job->query.key.ref))
        return FAIL(diag, ERR_NOT_FOUND, "no such cell");
    if (is_latest && found.items[0].is_deleted)
        return FAIL(diag, ERR_NOT_FOUND, "the latest cell is a tombstone, at ref_key %jd",
                    (intmax_t)found.items[0].key.ref);
    cell_put_json(out, &found.items[0]);
    return OK;
}

/* A cursor names the last cell of its page, by whatever the selection is ordered by. */
static void put_cursor(struct buf *out, enum selection selection, const struct cell *last)
{
    if (selection == SELECT_ROW) {
        json_put_string(out, last->key.column);
        return;
    }
    buf_put_char(out, '"');
    buf_put_int(out, (int64_t)(selection == SELECT_FEED ? last->added_id : last->key.ref));
    buf_put_char(out, '"');
}

static enum err word_page(const struct cell_read *job, struct cells found, struct buf *out,
                          struct diag *diag)
{
    (void)diag;
    enum selection selection = job->query.selection;
    size_t len = MIN(found.len, job->query.limit - 1);
    buf_put(out, SLICE("{\"cells\":["));
    for (size_t i = 0; i < len; i++) {
        if (selection == SELECT_ROW && found.items[i].is_deleted)
            continue;
        json_item(out);
        cell_put_json(out, &found.items[i]);
    }
    buf_put_char(out, ']');
    if (found.has_more)
        put_cursor(json_key(out, "next_cursor"), selection, &found.items[len - 1]);
    else
        buf_put(json_key(out, "next_cursor"), SLICE("null"));
    buf_put_char(out, '}');
    return OK;
}

/* Asks for one cell more than the page holds, to learn whether there is a next page. */
static enum err start_page(struct call *call, struct query query, uint32_t shard)
{
    query.limit = PAGE_CELLS;
    TRY(query_count(call, "limit", PAGE_CELLS_MAX, &query.limit));
    query.limit++;
    return start_read(call, &(struct cell_read){query, shard, .word = word_page});
}

enum err path_cell_key(struct call *call, struct cell_key *out)
{
    const struct slice *segments = call->segments;
    *out = (struct cell_key){.row = segments[0], .column = segments[1]};
    TRY(cell_check_name(out->row, "row_key", &call->diag));
    if (out->column.len > 0)
        TRY(cell_check_name(out->column, "column_name", &call->diag));
    return segments[2].len > 0 ? cell_parse_ref(segments[2], "ref_key", &out->ref, &call->diag)
                               : OK;
}

enum err get_cell(struct call *call)
{
    struct query query = {SELECT_HISTORY, .limit = 1};
    TRY(path_cell_key(call, &query.key));
    return start_read(call, &(struct cell_read){query, .word = word_cell});
}

enum err get_column(struct call *call)
{
    struct query query = {SELECT_LATEST, .limit = 1};
    TRY(path_cell_key(call, &query.key));
    struct slice history = query_find(call, "history");
    if (history.len == 0 || slice_eq(history, SLICE("false"))) {
        TRY(query_count(call, "limit", PAGE_CELLS_MAX, &(size_t){0})); /* Unused, but checked. */
        query.key.ref = CELL_REF_MAX;
        return start_read(call, &(struct cell_read){query, .word = word_cell});
    }
    if (!slice_eq(history, SLICE("true")))
        return FAIL(&call->diag, ERR_INVALID, "history: expected true or false");

    query.selection = SELECT_HISTORY;
    struct slice cursor = query_find(call, "cursor");
    if (cursor.len > 0) {
        TRY(cell_parse_ref(cursor, "cursor", &query.key.ref, &call->diag));
        query.key.ref++;
    }
    return start_page(call, query, 0);
}

enum err get_row(struct call *call)
{
    struct query query = {.selection = SELECT_ROW};
    TRY(path_cell_key(call, &query.key));
    TRY(query_text(call, "cursor", CELL_COLUMN_MAX, &query.key.column));
    return start_page(call, query, 0);
}

enum err get_feed(struct call *call)
{
    uint32_t count = store_shard_count(node_shards(call->api->node));
    uint64_t shard;
    if (!slice_to_u64(call->segments[0], &shard) || shard >= count)
        return FAIL(&call->diag, ERR_NOT_FOUND, "no such shard: expected 0 to %u", count - 1);

    struct query query = {.selection = SELECT_FEED};
    struct slice after = query_find(call, "after");
    if (after.len > 0)
        TRY(cell_parse_ref(after, "after", &query.after, &call->diag));
    return start_page(call, query, (uint32_t)shard);
}

static void put_shard(struct buf *out, const struct store *store, uint32_t shard)
{
    const struct shard_link *link = store_shard(store, shard);
    const char *trouble = store_trouble(store, shard);
    buf_put_char(out, '{');
    buf_put_int(json_key(out, "shard"), shard);
    json_put_string(json_key(out, "name"), slice_of(link->name.text));
    buf_put_int(json_key(out, "buckets"), membership_bucket_count(&link->membership));
    buf_put_int(json_key(out, "epoch"), (int64_t)link->membership.epoch);
    json_put_string_or_null(json_key(out, "trouble"), slice_or_empty(trouble));
    buf_put_char(out, '}');
}

enum err get_shards(struct call *call)
{
    const struct store *store = node_shards(call->api->node);
    struct buf *out = json_begin(call->api);
    buf_put_char(json_key(out, "shards"), '[');
    for (uint32_t shard = 0; shard < store_shard_count(store); shard++) {
        json_item(out);
        put_shard(out, store, shard);
    }
    buf_put_char(out, ']');
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}
