#include "node/lists.h"

#include "base/json_write.h"
#include "feed/side_list.h"
#include "node/parts.h"

enum { SET_ASIDE_SHOWN = 100 };

/* One trigger's standing, gathered from one shard after another. */
struct report {
    struct read read;
    struct node *node;
    const struct trigger *trigger;
    struct reporter *reporter;
    struct buf json;
};

void node_search_index(struct node *node, struct index_search *search)
{
    index_search(node->store, search);
}

const struct triggers *node_triggers(const struct node *node)
{
    return node->options.triggers;
}

void node_replay(struct node *node, size_t trigger)
{
    feed_replay(node->feed, trigger);
}

static void put_set_aside(struct buf *out, const struct set_aside *aside)
{
    json_item(out);
    buf_put_char(out, '{');
    json_put_string(json_key(out, "row_key"), aside->cell.key.row);
    buf_put_int(json_key(out, "ref_key"), (int64_t)aside->cell.key.ref);
    buf_put_int(json_key(out, "added_id"), (int64_t)aside->cell.added_id);
    json_put_string(json_key(out, "detail"), aside->detail);
    buf_put_char(out, '}');
}

static enum err report_shard(struct read *read, struct reader *reader)
{
    struct report *report = CONTAINER_OF(read, struct report, read);
    struct position checkpoint;
    struct position head;
    struct set_aside *aside;
    size_t count;
    if (read_checkpoint(reader, report->trigger->follower, &checkpoint) == ERR_UNAVAILABLE)
        return ERR_UNAVAILABLE;
    TRY(read_head(reader, &head));
    TRY(side_list_read(reader, report->trigger, 0, SET_ASIDE_SHOWN + 1, &aside, &count));

    struct buf *out = &report->json;
    json_item(out);
    buf_put_char(out, '{');
    buf_put_int(json_key(out, "shard"), read->shard);
    buf_put_int(json_key(out, "checkpoint"), (int64_t)checkpoint.added_id);
    buf_put_int(json_key(out, "cells_behind"),
                (int64_t)(MAX(head.added_id, checkpoint.added_id) - checkpoint.added_id));
    buf_put_char(json_key(out, "set_aside"), '[');
    for (size_t i = 0; i < MIN(count, SET_ASIDE_SHOWN); i++)
        put_set_aside(out, &aside[i]);
    buf_put_char(out, ']');
    if (count > SET_ASIDE_SHOWN)
        json_put_bool(json_key(out, "truncated"), true);
    buf_put_char(out, '}');
    return OK;
}

static void on_shard_reported(struct read *read)
{
    struct report *report = CONTAINER_OF(read, struct report, read);
    arena_fini(&read->arena);
    if (read->result == OK && ++read->shard < store_shard_count(report->node->store)) {
        store_read(report->node->store, read);
        return;
    }
    buf_put(&report->json, SLICE("]}"));
    report->reporter->done(report->reporter, read->result, buf_slice(&report->json),
                           read->diag.text);
    buf_fini(&report->json);
    free(report);
}

void node_report_trigger(struct node *node, size_t trigger, struct reporter *reporter)
{
    struct report *report = NEW(struct report);
    *report = (struct report){{.run = report_shard, .done = on_shard_reported},
                              node,
                              node_triggers(node)->all.items[trigger],
                              .reporter = reporter};
    buf_put_char(&report->json, '{');
    json_put_string(json_key(&report->json, "name"), report->trigger->name);
    json_put_string(json_key(&report->json, "column"), report->trigger->column);
    buf_put_char(json_key(&report->json, "shards"), '[');
    store_read(node->store, &report->read);
}
