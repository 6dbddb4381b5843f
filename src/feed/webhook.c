#include "feed/webhook.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "feed/remote.h"
#include "feed/rows.h"

/* A task's work is the message's id, a space, and its JSON. A copy was posted from its old shard.
 */

static enum err scan_trip(const struct trigger *trigger, struct reader *reader,
                          const struct cell *cell, const struct finding *out)
{
    (void)trigger;
    struct trip_id id;
    struct trip_status status;
    struct trip trip;
    if (cell->is_copy || !is_trip_status(cell, &id))
        return OK;
    TRY(trip_status_parse(cell, reader->arena, &status, reader->diag));
    TRY(read_trip_at(reader, id, &status, &trip));
    buf_printf(out->work, "%.*s_%u ", SLICE_ARG(cell->key.row), status.ref);
    trip_put_event(out->work, &trip);
    return OK;
}

/* A row may hold any text, and a header may not, so the id is a hash of the key. */
static enum err scan_cell(const struct trigger *trigger, struct reader *reader,
                          const struct cell *cell, const struct finding *out)
{
    (void)trigger;
    (void)reader;
    if (cell->is_copy)
        return OK;
    uint64_t seed =
        XXH3_64bits_withSeed(cell->key.column.data, cell->key.column.len, cell->key.ref);
    XXH128_hash_t hash = XXH3_128bits_withSeed(cell->key.row.data, cell->key.row.len, seed);
    buf_printf(out->work, "cell_%016" PRIx64 "%016" PRIx64 " ", hash.high64, hash.low64);
    cell_put_json(out->work, cell);
    return OK;
}

static void on_posted(void *context, enum err err, const char *detail)
{
    struct task *task = context;
    task->done(task, err, detail);
}

static void handle(const struct trigger *trigger, struct task *task)
{
    const struct webhook *webhook = CONTAINER_OF(trigger, const struct webhook, trigger);
    struct slice json = task->work;
    struct slice id = slice_cut(&json, ' ');
    courier_send(webhook->courier, &(struct letter){webhook->url, id, json, on_posted, task});
}

enum err webhook_init_for_trips(struct webhook *webhook, const char *url, size_t window,
                                struct diag *diag)
{
    *webhook = (struct webhook){
        .trigger = {SLICE("webhook"), SLICE("webhook"), COLUMN_STATUS, true, window, scan_trip,
                    handle},
        .url = url,
    };
    return remote_check_url(url, "--webhook", diag);
}

enum err webhook_init_for_column(struct webhook *webhook, const char *definition, size_t window,
                                 struct diag *diag)
{
    struct slice url = slice_of(definition);
    struct slice column = slice_trim(slice_cut(&url, '='));
    if (!slice_is_name(column, CELL_COLUMN_MAX) || url.len == 0)
        return FAIL(diag, ERR_INVALID, "--cell-webhook: expected COLUMN=URL");

    webhook->url = slice_trim(url).data;
    snprintf(webhook->name, sizeof webhook->name, "webhook:%.*s", SLICE_ARG(column));
    snprintf(webhook->stored_name, sizeof webhook->stored_name, "webhook-%08x",
             (unsigned)XXH3_64bits(column.data, column.len));
    webhook->trigger = (struct trigger){slice_of(webhook->name),
                                        slice_of(webhook->stored_name),
                                        column,
                                        true,
                                        window,
                                        scan_cell,
                                        handle};
    return remote_check_url(webhook->url, "--cell-webhook", diag);
}
