/* Writes of cells: one, a tombstone, or a batch. */
#include "api/cell_json.h"
#include "api/handlers.h"
#include "base/json_write.h"

/* A request whose reply comes later. */
struct pending {
    struct put_batch batch;
    struct api *api;
    struct exchange *exchange;
};

static struct pending *pending_new(const struct call *call, void (*done)(struct put_batch *))
{
    struct pending *pending = NEW(struct pending);
    *pending = (struct pending){.batch.done = done, .api = call->api, .exchange = call->exchange};
    return pending;
}

static void pending_free(struct pending *pending)
{
    put_batch_fini(&pending->batch);
    free(pending);
}

/* Takes `pending`, whose cells have been read with the outcome `err`. */
static enum err submit(struct call *call, struct pending *pending, enum err err)
{
    struct put_batch *batch = &pending->batch;
    batch->bytes = call->request->body.len + batch->list.cap * sizeof *batch->list.items;
    if (err == OK)
        err = node_put_cells(call->api->node, batch, &call->diag);
    if (err != OK)
        pending_free(pending);
    return err;
}

static int status_of(const struct write *write)
{
    if (write->result != OK)
        return http_status_of(write->result);
    return write->is_repeat ? 200 : 201;
}

static void on_one_done(struct put_batch *batch)
{
    struct pending *pending = CONTAINER_OF(batch, struct pending, batch);
    const struct put *put = &batch->list.items[0];
    if (put->write.result == OK) {
        struct buf *out = &pending->api->out;
        out->len = 0;
        cell_put_json(out, &put->cell);
        reply_json(pending->exchange, status_of(&put->write), buf_slice(out));
    } else {
        reply_error(pending->exchange, put->write.result, put->detail);
    }
    pending_free(pending);
}

static enum err write_one(struct call *call, struct slice body, bool is_deleted)
{
    struct cell_key key;
    TRY(path_cell_key(call, &key));
    TRY(cell_check_body(body, &call->diag));

    struct pending *pending = pending_new(call, on_one_done);
    struct arena *arena = &pending->batch.arena;
    key.row = arena_copy(arena, key.row);
    key.column = arena_copy(arena, key.column);
    *VEC_PUSH(&pending->batch.list) =
        (struct put){.cell = {key, arena_copy(arena, body), is_deleted}};
    return submit(call, pending, OK);
}

enum err put_cell(struct call *call)
{
    return write_one(call, call->request->body, false);
}

enum err delete_cell(struct call *call)
{
    return write_one(call, TOMBSTONE_BODY, true);
}

static void put_result(struct buf *out, const struct put *put)
{
    buf_put_char(out, '{');
    buf_put_int(json_key(out, "status"), status_of(&put->write));
    if (put->write.result == OK) {
        buf_put_int(json_key(out, "shard"), put->cell.shard);
        buf_put_int(json_key(out, "added_id"), (int64_t)put->cell.added_id);
    } else {
        json_put_string(json_key(out, "detail"), slice_of(put->detail));
    }
    buf_put_char(out, '}');
}

static void on_batch_done(struct put_batch *batch)
{
    struct pending *pending = CONTAINER_OF(batch, struct pending, batch);
    struct buf *out = json_begin(pending->api);
    buf_put_char(json_key(out, "results"), '[');
    for (size_t i = 0; i < batch->list.len; i++) {
        json_item(out);
        put_result(out, &batch->list.items[i]);
    }
    buf_put_char(out, ']');
    reply_json(pending->exchange, 200, json_end(pending->api));
    pending_free(pending);
}

enum err post_cells(struct call *call)
{
    struct pending *pending = pending_new(call, on_batch_done);
    struct slice text = arena_copy(&pending->batch.arena, call->request->body);
    return submit(call, pending, cell_parse_batch(text, &pending->batch, &call->diag));
}
