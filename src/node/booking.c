/* A booking: commit the trip's first cells, hand it to dispatch, and perhaps wait for an offer. */
#include "base/limit_hits.h"
#include "base/system.h"
#include "feed/rows.h"
#include "node/idempotency.h"
#include "node/parts.h"

enum { KEYLESS_DRAWS_MAX = 64, KEYED_DRAWS_MAX = 16 * BUCKETS };

struct call {
    struct node *node;
    struct caller *caller;
    int64_t wait_until_ms;
    struct trip trip;
    struct trip_name name;

    struct ranker ranker;
    struct cell cells[3]; /* The key's, if there is a key; the request; the first status. */
    struct write write;
    struct read read; /* Its arena holds all the call's text. */
    struct watch watch;
    struct timer timer;
};

static void answer(struct call *call, enum err err, const struct trip *trip, const char *detail)
{
    watch_stop(&call->node->trip_watches, &call->watch);
    timers_set(&call->node->waiters, &call->timer, TIME_NEVER);
    call->caller->done(call->caller, err, trip, detail);
    arena_fini(&call->read.arena);
    free(call);
}

static const struct trip *latest(const struct call *call)
{
    const struct trip *open = dispatch_find(call->node->dispatch, call->trip.id);
    return open != NULL && open->status.ref > call->trip.status.ref ? open : &call->trip;
}

static void on_changed(struct watch *watch, const struct trip *trip)
{
    if (trip->status.state != TRIP_REQUESTED)
        answer(CONTAINER_OF(watch, struct call, watch), OK, trip, NULL);
}

void node_end_waits(struct node *node, int64_t now_ms)
{
    for (struct timer *timer; (timer = timers_pop(&node->waiters, now_ms)) != NULL;) {
        struct call *call = CONTAINER_OF(timer, struct call, timer);
        answer(call, OK, latest(call), NULL);
    }
}

static void on_durable(struct call *call)
{
    struct node *node = call->node;
    const struct trip *trip = latest(call);
    if (call->wait_until_ms == 0 || trip->status.state != TRIP_REQUESTED) {
        answer(call, OK, trip, NULL);
        return;
    }
    call->watch.changed = on_changed;
    watch_start(&node->trip_watches, &call->watch, trip_id_bytes(&call->trip.id));
    timers_set(&node->waiters, &call->timer, call->wait_until_ms);
}

static enum err read_first_trip(struct read *read, struct reader *reader)
{
    struct call *call = CONTAINER_OF(read, struct call, read);
    return read_trip(reader, call->trip.id, &call->trip);
}

static enum err read_winner(struct read *read, struct reader *reader)
{
    struct call *call = CONTAINER_OF(read, struct call, read);
    return idempotency_read_winner(reader, &call->cells[0], &call->trip.id);
}

/* The key and its trip were stored on one shard, but their buckets may have parted since. */
static void on_read(struct read *read)
{
    struct call *call = CONTAINER_OF(read, struct call, read);
    if (read->result != OK) {
        answer(call, read->result, NULL, read->diag.text);
    } else if (read->run == read_winner) {
        read->row = trip_id_format(call->trip.id, &call->name);
        read->run = read_first_trip;
        store_read(call->node->store, read);
    } else {
        on_durable(call);
    }
}

static void on_written(struct write *write)
{
    struct call *call = CONTAINER_OF(write, struct call, write);
    if (write->result == OK) {
        node_spread_booking(call->node, &call->cells[write->count - 2],
                            &call->cells[write->count - 1]);
        node_tell(call->node, &(struct input){.kind = INPUT_TRIP, .trip = &call->trip});
        on_durable(call);
    } else if (write->result == ERR_CONFLICT && write->count == ARRAY_LEN(call->cells)) {
        call->read.row = call->cells[0].key.row;
        call->read.run = read_winner;
        call->read.done = on_read;
        store_read(call->node->store, &call->read);
    } else {
        answer(call, ERR_UNAVAILABLE, NULL,
               store_failure(call->node->store, call->cells[0].key.row));
    }
}

/* Draws until the id lands with its key, so that one commit stores both; or, with no key, on a
 * shard that is well. If there is no such shard, the write says so. */
static struct trip_id draw_id(const struct node *node, struct slice key_row, int64_t now_ms)
{
    const struct store *store = node->store;
    uint32_t key_shard = key_row.len > 0 ? store_shard_of(store, key_row) : 0;
    size_t draws = key_row.len > 0 ? KEYED_DRAWS_MAX : KEYLESS_DRAWS_MAX;
    for (;;) {
        struct trip_name name;
        struct trip_id id = trip_id_make(now_ms, system_random(), system_random());
        uint32_t shard = store_shard_of(store, trip_id_format(id, &name));
        if (--draws == 0 ||
            (key_row.len > 0 ? shard == key_shard : node_is_shard_well(node, shard)))
            return id;
    }
}

static struct trip new_trip(struct node *node, const struct trip_request *request,
                            struct slice key_row, int64_t now_ms)
{
    struct trip trip = {.id = draw_id(node, key_row, now_ms), .request = *request};
    trip.request.created_at_ms = now_ms;
    trip.status =
        trip_status_after(&(struct trip_status){.rider = request->rider}, ON_BOOK, now_ms);
    return trip;
}

static void add_cell(struct call *call, struct slice row, struct slice column)
{
    struct buf *json = &call->node->json;
    call->cells[call->write.count++] = (struct cell){
        .key = {row, column, 1}, .body = arena_copy(&call->read.arena, buf_slice(json))};
    json->len = 0;
}

static enum err admit(struct node *node, struct slice row, struct diag *diag)
{
    size_t most = (size_t)node->options.open_trips_max;
    if (most > 0 && dispatch_open_trips(node->dispatch) >= most) {
        limit_hit(LIMIT_OPEN_TRIPS);
        return FAIL(diag, ERR_UNAVAILABLE, "the limit of %zu open trips is reached", most);
    }
    return node_admit_to_shard(node, row, URGENCY_BOOKING, diag);
}

static void on_ranked(struct ranker *ranker, const struct ranked *best, size_t count,
                      bool is_partial)
{
    (void)is_partial;
    struct call *call = CONTAINER_OF(ranker, struct call, ranker);
    struct node *node = call->node;
    struct trip *trip = &call->trip;
    if (count > 0)
        trip->status.pickup_at_ms = trip->request.created_at_ms + best->eta_ms;

    struct slice row = trip_id_format(trip->id, &call->name);
    node->json.len = 0;
    trip_request_put_json(&node->json, &trip->request);
    add_cell(call, row, COLUMN_REQUEST);
    trip_status_put_json(&node->json, &trip->status);
    add_cell(call, row, COLUMN_STATUS);

    struct diag diag;
    if (admit(node, row, &diag) == OK)
        store_write(node->store, &call->write);
    else
        answer(call, ERR_UNAVAILABLE, NULL, diag.text);
}

void node_book(struct node *node, const struct booking *booking, struct caller *caller)
{
    int64_t now_ms = system_epoch_ms();
    struct call *call = NEW(struct call);
    struct arena *arena = &call->read.arena;
    struct slice key_row = {0};
    if (booking->key.len > 0)
        key_row = idempotency_row(booking->request.rider, booking->key, arena, &node->json);
    struct trip trip = new_trip(node, &booking->request, key_row, now_ms);
    call->node = node;
    call->caller = caller;
    call->wait_until_ms = booking->wait_ms > 0 ? now_ms + booking->wait_ms : 0;
    call->trip = *trip_copy(&trip, arena);
    call->write = (struct write){.cells = call->cells, .done = on_written};

    /* A retry is the same request even if the surge has changed, so the key does not cover that. */
    if (trip.request.surge == 0) {
        call->trip.request.surge = surge_log_at(node->surge, trip.request.pickup.hex, now_ms);
        trip.request.surge = SURGE_NONE;
    }
    if (booking->key.len > 0)
        call->cells[call->write.count++] = idempotency_cell(key_row, &trip, arena, &node->json);

    const struct trip_request *request = &booking->request;
    struct wanted wanted = {request->pickup.at, request->category, request->max_eta_seconds * 1000U,
                            1};
    call->ranker.done = on_ranked;
    node_rank(node, &wanted, &call->ranker);
}
