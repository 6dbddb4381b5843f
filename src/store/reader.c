#include "store/reader.h"

#include <inttypes.h>

void reader_fini(struct reader *reader)
{
    reader->db->ops->close(reader->db);
    body_codec_fini(&reader->codec);
    free(reader->found.items);
}

static enum err keep(void *context, const struct cell *stored)
{
    struct reader *reader = context;
    struct cell *cell = VEC_PUSH(&reader->found);
    *cell = *stored;
    cell->key.row = arena_copy(reader->arena, stored->key.row);
    cell->key.column = arena_copy(reader->arena, stored->key.column);
    if (!body_unpack(&reader->codec, stored->body, reader->arena, &cell->body))
        return FAIL(reader->diag, ERR_CORRUPT, "the body of cell %" PRIu64 " is damaged",
                    stored->added_id);
    return OK;
}

static enum err read_cells(struct reader *reader, const struct query *query, struct cells *out)
{
    reader->found.len = 0;
    TRY(reader->db->ops->select(reader->db, query, keep, reader, reader->diag));
    *out = (struct cells){.len = reader->found.len};
    out->items = arena_alloc(reader->arena, out->len * sizeof(struct cell));
    for (size_t i = 0; i < out->len; i++)
        out->items[i] = reader->found.items[i];
    return OK;
}

enum err read_latest(struct reader *reader, struct slice row, struct slice column, struct cell *out)
{
    struct cells cells;
    TRY(read_cells(reader, &(struct query){SELECT_LATEST, {row, column, 0}, .limit = 1}, &cells));
    if (cells.len == 0)
        return FAIL(reader->diag, ERR_NOT_FOUND, "no such cell");
    *out = cells.items[0];
    return OK;
}

enum err read_history(struct reader *reader, struct cell_key from, struct cells *out)
{
    return read_cells(reader, &(struct query){SELECT_HISTORY, from, .limit = SIZE_MAX}, out);
}

enum err read_feed(struct reader *reader, struct position after, size_t limit, struct cells *out)
{
    if (after.added_id == 0)
        return read_cells(reader, &(struct query){SELECT_FEED, .limit = limit}, out);

    /* Read one cell early, to see that it is still the one. */
    struct query query = {SELECT_FEED, .after = after.added_id - 1, .limit = limit + 1};
    TRY(read_cells(reader, &query, out));
    if (out->len == 0 || out->items[0].added_id != after.added_id ||
        cell_position(&out->items[0]).fingerprint != after.fingerprint)
        return FAIL(reader->diag, ERR_GONE,
                    "the store no longer has the cell that was number %" PRIu64 " in its feed",
                    after.added_id);
    *out = (struct cells){out->items + 1, out->len - 1};
    return OK;
}

enum err read_index(struct reader *reader, struct slice name, struct slice after, size_t limit,
                    struct cells *out)
{
    return read_cells(reader, &(struct query){SELECT_INDEX, {after, name, 0}, .limit = limit}, out);
}

enum err read_checkpoint(struct reader *reader, struct slice name, struct position *out)
{
    struct cells cells;
    TRY(read_cells(reader, &(struct query){SELECT_CHECKPOINT, .key.column = name, .limit = 1},
                   &cells));
    *out = (struct position){0};
    if (cells.len > 0)
        *out = (struct position){cells.items[0].added_id, (uint32_t)cells.items[0].key.ref};
    return OK;
}
