#include "store/reader.h"

#include <inttypes.h>

/* One selection under way. */
struct harvest {
    struct reader *reader;
    struct slice wanted; /* The one column whose bodies count, if any. */
    size_t bytes;
    enum err err;
};

void reader_fini(struct reader *reader)
{
    body_codec_fini(&reader->codec);
    free(reader->found.items);
}

static bool keep(void *context, const struct cell *stored)
{
    struct harvest *harvest = context;
    struct reader *reader = harvest->reader;
    struct cell *cell = VEC_PUSH(&reader->found);
    *cell = *stored;
    cell->shard = reader->shard;
    cell->key.row = arena_copy(reader->arena, stored->key.row);
    cell->key.column = arena_copy(reader->arena, stored->key.column);
    if (harvest->wanted.len > 0 && !slice_eq(stored->key.column, harvest->wanted))
        cell->body = (struct slice){0};
    else if (!body_unpack(&reader->codec, stored->body, reader->arena, &cell->body))
        harvest->err = FAIL(reader->diag, ERR_CORRUPT, "the body of cell %" PRIu64 " is damaged",
                            stored->added_id);
    harvest->bytes += cell->body.len;
    return harvest->err == OK && harvest->bytes < SELECT_BYTES_MAX;
}

/* We ask after a selection, which has brought the membership along, and so save a round trip. */
static enum err check_row(const struct reader *reader)
{
    if (reader->row.len == 0)
        return OK;
    struct membership membership;
    TRY(reader->db->ops->get_membership(reader->db, &membership, reader->diag));
    return membership_has_row(&membership, reader->row) ? OK : ERR_MOVED;
}

/* Adds to `reader->found`. */
static enum err gather(struct reader *reader, const struct query *query, bool *has_more)
{
    struct harvest harvest = {.reader = reader};
    if (query->selection == SELECT_FEED)
        harvest.wanted = query->key.column;
    size_t before = reader->found.len;
    TRY(reader->db->ops->select(reader->db, query, keep, &harvest, reader->diag));
    TRY(check_row(reader));
    *has_more = reader->found.len - before == query->limit || harvest.bytes >= SELECT_BYTES_MAX;
    return harvest.err;
}

static void hand_over(struct reader *reader, struct cells *out)
{
    out->len = reader->found.len;
    out->items = arena_alloc(reader->arena, out->len * sizeof(struct cell));
    for (size_t i = 0; i < out->len; i++)
        out->items[i] = reader->found.items[i];
}

enum err read_cells(struct reader *reader, const struct query *query, struct cells *out)
{
    reader->found.len = 0;
    TRY(gather(reader, query, &out->has_more));
    hand_over(reader, out);
    return OK;
}

static enum err read_one(struct reader *reader, enum selection selection, struct cell_key key,
                         struct cell *out)
{
    bool has_one;
    reader->found.len = 0;
    TRY(gather(reader, &(struct query){selection, key, .limit = 1}, &has_one));
    if (!has_one)
        return FAIL(reader->diag, ERR_NOT_FOUND, "no such cell");
    *out = reader->found.items[0];
    return OK;
}

enum err read_latest(struct reader *reader, struct slice row, struct slice column, struct cell *out)
{
    return read_one(reader, SELECT_LATEST, (struct cell_key){row, column, CELL_REF_MAX}, out);
}

enum err read_previous(struct reader *reader, struct cell_key key, struct cell *out)
{
    ASSERT(key.ref > 0);
    key.ref--;
    return read_one(reader, SELECT_LATEST, key, out);
}

enum err read_history(struct reader *reader, struct cell_key from, struct cells *out)
{
    struct query query = {SELECT_HISTORY, from, .limit = 1024};
    reader->found.len = 0;
    for (out->has_more = true; out->has_more;) {
        TRY(gather(reader, &query, &out->has_more));
        if (out->has_more)
            query.key.ref = reader->found.items[reader->found.len - 1].key.ref + 1;
    }
    hand_over(reader, out);
    return OK;
}

enum err read_feed(struct reader *reader, struct position after, struct slice column, size_t limit,
                   struct cells *out)
{
    if (after.added_id == 0)
        return read_cells(reader,
                          &(struct query){SELECT_FEED, .key.column = column, .limit = limit}, out);

    /* Read one cell early, to see that it is still the one. If a later cell comes first, ours has
     * been erased since its bucket moved away, and that is no loss. */
    struct query query = {SELECT_FEED, .key.column = column, .after = after.added_id - 1,
                          .limit = limit + 1};
    TRY(read_cells(reader, &query, out));
    if (out->len > 0 && out->items[0].added_id > after.added_id)
        return OK;
    if (out->len == 0 || cell_position(&out->items[0]).fingerprint != after.fingerprint)
        return FAIL(reader->diag, ERR_GONE,
                    "shard %" PRIu32 " no longer has the cell that was number %" PRIu64
                    " in its feed",
                    reader->shard, after.added_id);
    out->items++;
    out->len--;
    return OK;
}

enum err read_head(struct reader *reader, struct position *out)
{
    struct cell last;
    enum err err = read_one(reader, SELECT_HEAD, (struct cell_key){0}, &last);
    *out = err == OK ? cell_position(&last) : (struct position){0};
    return err == ERR_NOT_FOUND ? OK : err;
}

enum err read_checkpoint(struct reader *reader, struct slice follower, struct position *out)
{
    struct cell saved;
    *out = (struct position){0};
    TRY(read_one(reader, SELECT_CHECKPOINTS, (struct cell_key){.column = follower}, &saved));
    if (!slice_eq(saved.key.column, follower))
        return FAIL(reader->diag, ERR_NOT_FOUND, "no such follower");
    *out = (struct position){saved.added_id, (uint32_t)saved.key.ref};
    return OK;
}
