#include "export/indexer.h"

#include "base/log.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/system.h"
#include "export/trip_document.h"

/* The bytes count each record beside its update, so a request is well under the 10 MB that Amazon's
 * smallest instances take. */
enum { LINGER_MS = 100, BATCH_UPDATES = 1000, BATCH_BYTES = 8 << 20 };

/* The highest cell that the batch has of one column of one trip. */
struct update {
    struct map_link link;
    struct slice name;
    uint64_t ref;
    struct slice lines;
    struct record record;
    bool is_done;
};

struct indexer {
    struct sink sink;
    struct remote *opensearch;
    const char *index;
    bool has_mapping;

    struct map updates;
    VEC(struct update *) sent; /* In the order of the request under way. */
    struct arena batch;
    size_t bytes;

    struct buf target, text;
    struct remote_call call;
    struct arena reply;
};

static struct slice name_of(const struct map_link *link)
{
    return CONTAINER_OF(link, const struct update, link)->name;
}

static struct slice keep(struct indexer *indexer, struct slice bytes)
{
    indexer->bytes += bytes.len;
    return arena_copy(&indexer->batch, bytes);
}

static struct update *update_of(struct indexer *indexer, struct cell_key key)
{
    char text[CELL_ROW_MAX + CELL_COLUMN_MAX];
    memcpy(mempcpy(text, key.row.data, key.row.len), key.column.data, key.column.len);
    struct slice name = {text, key.row.len + key.column.len};
    struct map_link *link = map_find(&indexer->updates, name);
    if (link != NULL)
        return CONTAINER_OF(link, struct update, link);
    struct update *update = arena_alloc(&indexer->batch, sizeof *update);
    *update = (struct update){.name = keep(indexer, name)};
    map_insert(&indexer->updates, &update->link);
    return update;
}

static enum err take(struct sink *sink, const struct record *record, const struct cell *cell,
                     struct arena *arena, struct diag *diag)
{
    struct indexer *indexer = CONTAINER_OF(sink, struct indexer, sink);
    if (!trip_document_takes(cell))
        return OK;
    indexer->text.len = 0;
    TRY(trip_document_put_update(&indexer->text, cell, arena, diag));
    struct update *update = update_of(indexer, cell->key);
    if (update->lines.len > 0 && update->ref >= cell->key.ref)
        return OK;

    update->ref = cell->key.ref;
    update->lines = keep(indexer, buf_slice(&indexer->text));
    update->record = (struct record){keep(indexer, record->key), keep(indexer, record->value),
                                     record->partition, record->offset};
    update->is_done = false;
    sink->is_full = indexer->updates.count >= BATCH_UPDATES || indexer->bytes >= BATCH_BYTES;
    return OK;
}

/* Sends `indexer->text` to the index's name and then `rest`. Any status but 200 is an error. */
static enum err call(struct indexer *indexer, const char *method, const char *rest,
                     const char *content_type, yyjson_val **reply, struct diag *diag)
{
    indexer->target.len = 0;
    buf_printf(&indexer->target, "/%s%s", indexer->index, rest);
    indexer->call = (struct remote_call){method, indexer->target.data, content_type,
                                         buf_slice(&indexer->text), .reply = indexer->call.reply};
    TRY(remote_call(indexer->opensearch, &indexer->call, diag));
    arena_clear(&indexer->reply);
    *reply = json_parse(buf_slice(&indexer->call.reply), &indexer->reply);
    if (indexer->call.status != 200)
        return opensearch_refusal(indexer->call.status, yyjson_obj_get(*reply, "error"), diag);
    return OK;
}

/* Once the interval is set, even to its default, an index that nobody searches stays fresh. Of two
 * sinks that race to create it, the loser finds the alias at its next try. */
static enum err install_mapping(struct indexer *indexer, struct diag *diag)
{
    yyjson_val *reply;
    indexer->text.len = 0;
    buf_put(&indexer->text, slice_of(trip_document_mapping));
    enum err err = call(indexer, "PUT", "/_mapping", "application/json", &reply, diag);
    if (err == OK || indexer->call.status != 404)
        return err;

    indexer->text.len = 0;
    buf_printf(&indexer->text,
               "{\"aliases\":{\"%s\":{}},\"mappings\":%s,\"settings\":"
               "{\"refresh_interval\":\"1s\",\"auto_expand_replicas\":\"0-1\"}}",
               indexer->index, trip_document_mapping);
    TRY(call(indexer, "PUT", "-1", "application/json", &reply, diag));
    LOG_INFO("created the index %s-1, with the alias %s", indexer->index, indexer->index);
    return OK;
}

/* Only a document that does not fit the mapping is the record's own fault. Any other refusal, even
 * a 400, would meet the next record too: scripts are off, say, or the disk is full. */
static enum err settle(struct indexer *indexer, struct update *update, yyjson_val *item,
                       struct diag *diag)
{
    long status = (long)yyjson_get_sint(yyjson_obj_get(item, "status"));
    yyjson_val *error = yyjson_obj_get(item, "error");
    if (status / 100 != 2) {
        struct diag why;
        opensearch_refusal(status, error, &why);
        if (status == 404)
            indexer->has_mapping = false;
        if (!yyjson_equals_str(yyjson_obj_get(error, "type"), "mapper_parsing_exception"))
            return FAIL(diag, ERR_REFUSED, "%s", why.text);
        TRY(sink_reject(&indexer->sink, &update->record, why.text, diag));
    }
    update->is_done = true;
    return OK;
}

static void add_unless_done(struct map_link *link, void *context)
{
    struct indexer *indexer = context;
    struct update *update = CONTAINER_OF(link, struct update, link);
    if (!update->is_done) {
        buf_put(&indexer->text, update->lines);
        *VEC_PUSH(&indexer->sent) = update;
    }
}

/* A bulk is answered 200 whatever has become of its items. */
static enum err send_bulk(struct indexer *indexer, struct diag *diag)
{
    yyjson_val *reply;
    indexer->text.len = indexer->sent.len = 0;
    map_each(&indexer->updates, add_unless_done, indexer);
    if (indexer->sent.len == 0)
        return OK;
    TRY(call(indexer, "POST", "/_bulk?require_alias=true", "application/x-ndjson", &reply, diag));
    yyjson_val *items = yyjson_obj_get(reply, "items");
    if (yyjson_arr_size(items) != indexer->sent.len)
        return FAIL(diag, ERR_REFUSED, "OpenSearch did not answer each item of a bulk");

    enum err err = OK;
    yyjson_arr_iter iterator = yyjson_arr_iter_with(items);
    for (size_t i = 0; i < indexer->sent.len && err != ERR_UNAVAILABLE; i++) {
        yyjson_val *item = yyjson_obj_get(yyjson_arr_iter_next(&iterator), "update");
        enum err outcome = settle(indexer, indexer->sent.items[i], item, diag);
        err = outcome != OK ? outcome : err;
    }
    return err;
}

static enum err flush(struct sink *sink, struct diag *diag)
{
    struct indexer *indexer = CONTAINER_OF(sink, struct indexer, sink);
    if (!indexer->has_mapping)
        TRY(install_mapping(indexer, diag));
    indexer->has_mapping = true;
    TRY(send_bulk(indexer, diag));

    map_fini(&indexer->updates, NULL);
    map_init(&indexer->updates, name_of, system_random());
    arena_clear(&indexer->batch);
    indexer->bytes = 0;
    sink->is_full = false;
    return OK;
}

enum err indexer_run(struct remote *opensearch, const char *index,
                     const struct sink_options *options, struct diag *diag)
{
    struct indexer indexer = {
        {"opensearch", index, LINGER_MS, .take = take, .flush = flush}, opensearch, .index = index};
    map_init(&indexer.updates, name_of, system_random());
    enum err err = sink_run(&indexer.sink, options, diag);
    map_fini(&indexer.updates, NULL);
    free(indexer.sent.items);
    arena_fini(&indexer.batch);
    arena_fini(&indexer.reply);
    buf_fini(&indexer.target);
    buf_fini(&indexer.text);
    buf_fini(&indexer.call.reply);
    return err;
}
