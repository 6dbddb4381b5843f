#include "node/cells.h"

#include "node/parts.h"

enum {
    /* A batch is kept whole until its slowest shard answers, which no one shard's limit counts. */
    QUEUED_BYTES_MAX = 1024 << 20,
    /* Replies that readers may word before the loop takes them, which costs it a copy of each. */
    WORDED_BYTES_MAX = 8 << 20,
};

const struct store *node_shards(const struct node *node)
{
    return node->store;
}

static bool is_written_by_dispatch(struct cell_key key)
{
    struct trip_id trip;
    if (slice_eq(key.column, SLICE(SURGE_COLUMN)) ||
        slice_eq(key.column, SLICE(SUSPENSIONS_COLUMN)))
        return slice_eq(key.row, BULLETIN_ROW);
    if (slice_eq(key.column, COLUMN_IDEMPOTENCY))
        return slice_take_prefix(&key.row, IDEMPOTENCY_ROW_PREFIX);
    if (slice_eq(key.column, COLUMN_REQUEST) || slice_eq(key.column, COLUMN_STATUS) ||
        slice_eq(key.column, COLUMN_ROUTE) || slice_eq(key.column, COLUMN_PAYMENT))
        return trip_id_parse(key.row, &trip);
    return slice_eq(key.column, COLUMN_CLAIM);
}

void put_batch_fini(struct put_batch *batch)
{
    free(batch->list.items);
    arena_fini(&batch->arena);
}

void put_refuse(struct put_batch *batch, struct put *put, enum err err, const char *detail)
{
    put->write.result = err;
    put->detail = arena_string(&batch->arena, slice_of(detail));
}

static void count_answer(struct put_batch *batch)
{
    if (--batch->unanswered > 0)
        return;
    batch->node->put_bytes -= batch->bytes;
    batch->done(batch);
}

static void on_written(struct write *write)
{
    struct put *put = CONTAINER_OF(write, struct put, write);
    struct put_batch *batch = put->batch;
    if (write->result == ERR_CONFLICT)
        put->detail = "ref_key: another cell is stored there";
    else if (write->result != OK)
        put_refuse(batch, put, write->result, store_failure(batch->node->store, put->cell.key.row));
    count_answer(batch);
}

static void start_put(struct put_batch *batch, struct put *put)
{
    if (is_written_by_dispatch(put->cell.key)) {
        put_refuse(batch, put, ERR_FORBIDDEN, "column_name: in this row, only dispatch writes it");
        return;
    }
    struct store *store = batch->node->store;
    struct diag diag;
    if (store_admit(store, store_shard_of(store, put->cell.key.row), &diag) != OK) {
        put_refuse(batch, put, ERR_UNAVAILABLE, diag.text);
        return;
    }
    put->batch = batch;
    put->write = (struct write){.cells = &put->cell, .count = 1, .done = on_written};
    batch->unanswered++;
    store_write(store, &put->write);
}

enum err node_put_cells(struct node *node, struct put_batch *batch, struct diag *diag)
{
    if (node->put_bytes + batch->bytes > QUEUED_BYTES_MAX)
        return FAIL(diag, ERR_UNAVAILABLE,
                    "the store has %d MB of cells queued, which is its limit",
                    QUEUED_BYTES_MAX >> 20);
    node->put_bytes += batch->bytes;
    batch->node = node;
    batch->unanswered = 1; /* Ours, in case no cell is fit to write. */
    for (size_t i = 0; i < batch->list.len; i++)
        if (batch->list.items[i].write.result == OK)
            start_put(batch, &batch->list.items[i]);
    count_answer(batch);
    return OK;
}

/* OK with no reply means that the loop has enough to send for now. */
static enum err run_read(struct read *read, struct reader *reader)
{
    struct cell_read *job = CONTAINER_OF(read, struct cell_read, read);
    if (job->node->worded_bytes > WORDED_BYTES_MAX)
        return OK;
    struct cells found;
    enum err err = read_cells(reader, &job->query, &found);
    if (err == OK)
        err = job->word(job, found, &job->reply, reader->diag);
    job->node->worded_bytes += job->reply.len;
    arena_fini(&read->arena);
    return err;
}

static void on_read(struct read *read)
{
    struct cell_read *job = CONTAINER_OF(read, struct cell_read, read);
    struct buf reply = job->reply;
    if (read->result == OK && reply.len == 0) {
        store_read(job->node->store, read);
        return;
    }
    job->node->worded_bytes -= reply.len;
    job->done(job, read->result, buf_slice(&reply), read->diag.text);
    buf_fini(&reply);
}

static struct slice keep(struct slice text, char *room)
{
    return (struct slice){text.len > 0 ? memcpy(room, text.data, text.len) : room, text.len};
}

void node_read_cells(struct node *node, struct cell_read *job)
{
    struct cell_key *key = &job->query.key;
    ASSERT(key->row.len <= CELL_ROW_MAX && key->column.len <= CELL_COLUMN_MAX);
    key->row = keep(key->row, job->key);
    key->column = keep(key->column, job->key + CELL_ROW_MAX);

    job->node = node;
    job->read = (struct read){key->row, job->shard, .run = run_read, .done = on_read};
    struct diag diag;
    uint32_t shard = key->row.len > 0 ? store_shard_of(node->store, key->row) : job->shard;
    if (store_admit(node->store, shard, &diag) == OK)
        store_read(node->store, &job->read);
    else
        job->done(job, ERR_UNAVAILABLE, (struct slice){0}, diag.text);
}
