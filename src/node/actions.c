/* Carries out what dispatch asks for, and brings it the results. */
#include "base/system.h"
#include "feed/rows.h"
#include "node/parts.h"

/* An append, with the text of its row and body behind it. */
struct append {
    struct write write;
    struct node *node;
    struct dispatch_task *task;
    struct cell cell;
    char text[];
};

struct lookup {
    struct read read;
    struct node *node;
    struct action action;
    struct trip trip;
    struct cells cells;
};

static void on_appended(struct write *write)
{
    struct append *append = CONTAINER_OF(write, struct append, write);
    if (write->result == OK && slice_eq(append->cell.key.column, COLUMN_STATUS))
        node_spread_status(append->node, &append->cell);
    node_tell(append->node,
              &(struct input){.kind = INPUT_RESULT, .result = {append->task, write->result}});
    free(append);
}

static void start_append(struct node *node, const struct action *action)
{
    struct slice row = action->store.key.row;
    struct slice body = action->store.body;
    struct append *append = mem_alloc(sizeof *append + row.len + body.len);
    *append = (struct append){.write = {&append->cell, 1, .done = on_appended},
                              .node = node,
                              .task = action->store.task,
                              .cell = {.key = action->store.key, .body = body}};
    append->cell.key.row.data = memcpy(append->text, row.data, row.len);
    append->cell.body.data = memcpy(append->text + row.len, body.data, body.len);
    store_write(node->store, &append->write);
}

static enum err look_up(struct read *read, struct reader *reader)
{
    struct lookup *lookup = CONTAINER_OF(read, struct lookup, read);
    struct cell_key key = lookup->action.store.key;
    if (lookup->action.kind == ACTION_READ_TRIP)
        return read_trip(reader, lookup->action.store.trip, &lookup->trip);
    if (key.ref > 0)
        return read_history(reader, key, &lookup->cells);
    lookup->cells =
        (struct cells){.items = arena_alloc(reader->arena, sizeof(struct cell)), .len = 1};
    return read_latest(reader, key.row, key.column, lookup->cells.items);
}

static void on_looked_up(struct read *read)
{
    struct lookup *lookup = CONTAINER_OF(read, struct lookup, read);
    node_tell(lookup->node, &(struct input){.kind = INPUT_RESULT,
                                            .result = {lookup->action.store.task, read->result,
                                                       &lookup->trip, lookup->cells}});
    arena_fini(&read->arena);
    free(lookup);
}

static void start_lookup(struct node *node, const struct action *action)
{
    struct lookup *lookup = NEW(struct lookup);
    lookup->read.run = look_up;
    lookup->read.done = on_looked_up;
    lookup->node = node;
    lookup->action = *action;
    struct arena *arena = &lookup->read.arena;
    lookup->read.row = lookup->action.store.key.row =
        action->kind == ACTION_READ_TRIP
            ? trip_id_format(action->store.trip, arena_alloc(arena, sizeof(struct trip_name)))
            : arena_copy(arena, action->store.key.row);
    store_read(node->store, &lookup->read);
}

static void reply(const struct node *node, const struct action *action)
{
    struct caller *caller = action->reply.caller;
    const char *detail = action->reply.detail;
    if (action->reply.err != OK && detail == NULL)
        detail = store_any_trouble(node->store);
    list_remove(&caller->link);
    caller->done(caller, action->reply.err, action->reply.trip,
                 detail != NULL ? detail : "the store did not answer");
}

static void carry_out(struct node *node, const struct action *action)
{
    switch (action->kind) {
    case ACTION_FIND:
        node_find_candidates(node, action->find.items, action->find.count);
        break;
    case ACTION_ESTIMATE:
        node_time_round(node, action->estimate.items, action->estimate.count);
        break;
    case ACTION_APPEND:
        start_append(node, action);
        break;
    case ACTION_READ_TRIP:
    case ACTION_READ_CELLS:
        start_lookup(node, action);
        break;
    case ACTION_HOLD:
        supply_hold(node->supply, action->driver.id);
        ledger_end(&node->peers_hints, action->driver.id);
        break;
    case ACTION_RELEASE:
        supply_release(node->supply, action->driver.id, action->driver.closed_claim);
        break;
    case ACTION_NOTIFY:
        node_note_step(node, action->notify);
        watches_tell(&node->driver_watches, action->notify->status.driver, action->notify);
        watches_tell(&node->trip_watches, trip_id_bytes(&action->notify->id), action->notify);
        break;
    case ACTION_REPLY:
        reply(node, action);
        break;
    }
}

void node_input(struct node *node, int64_t now_ms, const struct input *input)
{
    dispatch_step(node->dispatch, now_ms, input, &node->actions);
}

void node_act(struct node *node)
{
    if (node->is_acting || node->actions.list.len == 0)
        return;
    node->is_acting = true;
    for (size_t i = 0; i < node->actions.list.len; i++) {
        struct action action = node->actions.list.items[i]; /* The list may move. */
        carry_out(node, &action);
    }
    actions_clear(&node->actions);
    node->is_acting = false;
}

void node_tell(struct node *node, const struct input *input)
{
    node_input(node, system_epoch_ms(), input);
    node_act(node);
}
