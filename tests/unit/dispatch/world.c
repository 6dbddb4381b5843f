#include "world.h"

#include <stdio.h>

#include "trip/claim.h"

enum { MS_PER_METRE = 100 };

struct point world_place(double at_m)
{
    return point_travel((struct point){410000000, 290000000}, 0, at_m);
}

size_t world_driver_number(struct slice name)
{
    uint64_t number = 0;
    assert_true(slice_take_prefix(&name, SLICE("d")) && slice_to_u64(name, &number));
    return number;
}

/* The number is in the id's last byte. */
static size_t trip_number(struct trip_id id)
{
    return id.bytes[sizeof id.bytes - 1];
}

int64_t world_clock_ms(const struct world *world, int node)
{
    return world->now_ms + world->nodes[node].skew_ms;
}

static bool owns(void *context, struct point pickup)
{
    struct world_node *self = context;
    return self->world->ring.owns(self->world, (int)(self - self->world->nodes), pickup);
}

static void start_node(struct world *world, int node)
{
    const struct world_ring *ring = &world->ring;
    struct world_node *self = &world->nodes[node];
    struct dispatch_options options = {
        .offer_timeout_ms = ring->offer_ms > 0 ? ring->offer_ms : OFFER_MS,
        .search_timeout_ms = ring->search_ms > 0 ? ring->search_ms : SEARCH_MS,
        .silent_driver_timeout_ms = ring->silent_ms > 0 ? ring->silent_ms : SILENT_MS,
        .seed = world->seed + (uint64_t)node,
        .has_rivals = ring->owns != NULL,
        .owns = ring->owns != NULL ? owns : NULL,
        .context = self,
    };
    *self = (struct world_node){world, self->skew_ms, .dispatch = dispatch_new(&options)};
}

static void stop_node(struct world *world, int node)
{
    dispatch_free(world->nodes[node].dispatch);
    actions_fini(&world->nodes[node].actions);
}

struct world *world_new(uint64_t seed)
{
    return world_new_on_ring(seed, (struct world_ring){0});
}

struct world *world_new_on_ring(uint64_t seed, struct world_ring ring)
{
    struct world *world = NEW(struct world);
    world->ring = ring;
    world->seed = seed;
    world->now_ms = 1700000000000;
    for (int node = 0; node < NODES; node++)
        start_node(world, node);
    return world;
}

void world_free(struct world *world)
{
    for (int node = 0; node < NODES; node++)
        stop_node(world, node);
    free(world->cells.items);
    free(world->steps.items);
    free(world->operations.items);
    arena_fini(&world->arena);
    free(world);
}

void world_crash(struct world *world, int node)
{
    stop_node(world, node);
    start_node(world, node);
    for (size_t i = 0; i < world->operations.len; i++)
        if (world->operations.items[i].node == node)
            world->operations.items[i].node = -1;
}

struct slice world_driver_name(struct world *world, size_t driver)
{
    char name[24];
    snprintf(name, sizeof name, "d%zu", driver);
    return arena_copy(&world->arena, slice_of(name));
}

void world_add_driver(struct world *world, double at_m)
{
    world->driver_at_m[world->driver_count++] = at_m;
}

/* The store. */

static bool is_bound(const struct world *world, struct slice driver)
{
    for (size_t i = 0; i < world->trip_count; i++)
        if (trip_state_binds(world->trips[i].status.state) &&
            slice_eq(world->trips[i].status.driver, driver))
            return true;
    return false;
}

static void commit_claim(struct world *world, const struct cell *cell)
{
    struct claim claim;
    size_t driver = world_driver_number(cell->key.row);
    assert_int_equal(claim_parse(cell, &world->arena, &claim, NULL), OK);
    CHECK(world, cell->key.ref == world->claims[driver].ref + 1);
    CHECK(world, !is_bound(world, cell->key.row));
    CHECK(world,
          world->trips[world->claims[driver].trip].status.ref >= world->claims[driver].status_ref);
    world->claims[driver].ref++;
    world->claims[driver].trip = trip_number(claim.trip);
    world->claims[driver].status_ref = claim.status_ref;
}

static void commit_status(struct world *world, const struct cell *cell)
{
    struct trip_id id;
    struct trip_status status;
    assert_true(trip_id_parse(cell->key.row, &id));
    assert_int_equal(trip_status_parse(cell, &world->arena, &status, NULL), OK);
    struct trip *trip = &world->trips[trip_number(id)];
    CHECK(world, status.ref == trip->status.ref + 1);
    CHECK(world, status.state == trip_state_after(trip->status.state, status.event));
    CHECK(world, status.offers == trip->status.offers + (status.state == TRIP_OFFERED));
    if (status.state == TRIP_OFFERED) {
        size_t driver = world_driver_number(status.driver);
        CHECK(world, !is_bound(world, status.driver));
        CHECK(world, world->claims[driver].trip == trip_number(id));
        CHECK(world, world->claims[driver].status_ref == status.ref);
        CHECK(world, world->claims[driver].ref == status.claim);
    }
    trip_advance(trip, &status, &world->arena);
    *VEC_PUSH(&world->steps) =
        (struct stored_step){trip_number(id), status.ref, status.event, status.driver};
}

static bool is_in_column(const struct cell *cell, struct cell_key key)
{
    return slice_eq(cell->key.row, key.row) && slice_eq(cell->key.column, key.column);
}

static enum err append(struct world *world, struct cell cell)
{
    for (size_t i = 0; i < world->cells.len; i++) {
        const struct cell *stored = &world->cells.items[i];
        if (stored->key.ref == cell.key.ref && is_in_column(stored, cell.key))
            return slice_eq(stored->body, cell.body) ? OK : ERR_CONFLICT;
    }
    *VEC_PUSH(&world->cells) = cell;
    if (slice_eq(cell.key.column, COLUMN_CLAIM))
        commit_claim(world, &cell);
    else if (slice_eq(cell.key.column, COLUMN_STATUS))
        commit_status(world, &cell);
    return OK;
}

static struct cells read_cells(struct world *world, struct cell_key key)
{
    struct cells found = {0};
    for (int pass = 0; pass < 2; pass++) {
        found =
            (struct cells){.items = arena_alloc(&world->arena, found.len * sizeof(struct cell))};
        for (size_t i = 0; i < world->cells.len; i++) {
            const struct cell *cell = &world->cells.items[i];
            if (cell->key.ref < key.ref || !is_in_column(cell, key))
                continue;
            if (pass == 1)
                found.items[found.len] = *cell;
            found.len++;
        }
    }
    return key.ref > 0 || found.len == 0
               ? found
               : (struct cells){.items = &found.items[found.len - 1], .len = 1};
}

/* The nodes. */

static int compare_candidates(const void *a, const void *b)
{
    float left = ((const struct candidate *)a)->leg.distance_m;
    float right = ((const struct candidate *)b)->leg.distance_m;
    return (left > right) - (left < right);
}

static void find(struct world *world, int node, const struct wanted *wanted, size_t count)
{
    struct world_node *self = &world->nodes[node];
    struct candidate *found = mem_resize(NULL, count * world->driver_count, sizeof *found);
    size_t len = 0;
    for (uint32_t rider = 0; rider < count; rider++) {
        size_t first = len;
        for (size_t driver = 0; driver < world->driver_count; driver++) {
            struct eta_leg leg = {.from = world_place(world->driver_at_m[driver])};
            leg.distance_m = (float)point_distance_m(leg.from, wanted[rider].pickup);
            if (!self->is_held[driver])
                found[len++] = (struct candidate){world_driver_name(world, driver), rider,
                                                  self->notes[driver], leg};
        }
        qsort(found + first, len - first, sizeof *found, compare_candidates);
        len = MIN(len, first + wanted[rider].limit);
    }
    dispatch_step(self->dispatch, world_clock_ms(world, node),
                  &(struct input){.kind = INPUT_CANDIDATES, .candidates = {found, len}},
                  &self->actions);
    free(found);
}

static void estimate(struct world *world, int node, const struct eta_leg *legs, size_t count)
{
    uint32_t *eta_ms = mem_resize(NULL, count, sizeof *eta_ms);
    for (size_t i = 0; i < count; i++)
        eta_ms[i] = (uint32_t)(legs[i].distance_m * MS_PER_METRE);
    dispatch_step(world->nodes[node].dispatch, world_clock_ms(world, node),
                  &(struct input){.kind = INPUT_ETAS, .eta_ms = eta_ms},
                  &world->nodes[node].actions);
    free(eta_ms);
}

/* Nobody may hear of a status that is not the one stored at its ref. */
static bool is_durable(const struct world *world, const struct trip *trip)
{
    for (size_t i = world->steps.len; i-- > 0;) {
        const struct stored_step *step = &world->steps.items[i];
        if (step->trip == trip_number(trip->id) && step->ref == trip->status.ref)
            return step->event == trip->status.event && slice_eq(step->driver, trip->status.driver);
    }
    return false;
}

static void carry_out(struct world *world, int node, struct action action)
{
    struct world_node *self = &world->nodes[node];
    switch (action.kind) {
    case ACTION_FIND:
        self->rounds++;
        if (world->ring.supply != NULL)
            world->ring.supply(world, node, &action);
        else
            find(world, node, action.find.items, action.find.count);
        break;
    case ACTION_ESTIMATE:
        estimate(world, node, action.estimate.items, action.estimate.count);
        break;
    case ACTION_HOLD:
    case ACTION_RELEASE: {
        size_t driver = world_driver_number(action.driver.id);
        CHECK(world, self->is_held[driver] == (action.kind == ACTION_RELEASE));
        self->is_held[driver] = action.kind == ACTION_HOLD;
        if (action.driver.closed_claim != 0)
            self->notes[driver] = action.driver.closed_claim;
        if (world->ring.supply != NULL)
            world->ring.supply(world, node, &action);
        break;
    }
    case ACTION_NOTIFY:
        CHECK(world, is_durable(world, action.notify));
        break;
    case ACTION_REPLY: {
        struct answer *answer = action.reply.caller;
        CHECK(world, !answer->is_given);
        CHECK(world, action.reply.err != OK || is_durable(world, action.reply.trip));
        *answer =
            (struct answer){true, action.reply.err,
                            action.reply.err == OK ? action.reply.trip->status.state : TRIP_NONE};
        break;
    }
    default:
        self->reads += action.kind != ACTION_APPEND;
        action.store.key.row = arena_copy(&world->arena, action.store.key.row);
        action.store.body = arena_copy(&world->arena, action.store.body);
        *VEC_PUSH(&world->operations) = (struct operation){.node = node, .action = action};
    }
}

void world_tell(struct world *world, int node, const struct input *input)
{
    struct actions *actions = &world->nodes[node].actions;
    dispatch_step(world->nodes[node].dispatch, world_clock_ms(world, node), input, actions);
    for (size_t i = 0; i < actions->list.len; i++)
        carry_out(world, node, actions->list.items[i]);
    actions_clear(actions);
}

void world_tick(struct world *world, int node)
{
    world_tell(world, node, &(struct input){.kind = INPUT_TICK});
}

void world_show(struct world *world, int node, size_t trip)
{
    world_tell(world, node, &(struct input){.kind = INPUT_TRIP, .trip = &world->trips[trip]});
}

size_t world_book(struct world *world, int node, double at_m)
{
    size_t number = world->trip_count++;
    struct trip *trip = &world->trips[number];
    trip->id = trip_id_make(world->now_ms, 0, number << 2);
    trip->request = trip_request_default(SLICE("X"));
    trip->request.created_at_ms = world_clock_ms(world, node);
    trip->request.pickup =
        (struct place){.at = world_place(at_m), .hex = hex_of(world_place(at_m))};

    struct buf body = {0};
    struct trip_status first = trip_status_after(&(struct trip_status){.rider = SLICE("rider")},
                                                 ON_BOOK, world_clock_ms(world, node));
    trip_status_put_json(&body, &first);
    struct slice row =
        trip_id_format(trip->id, arena_alloc(&world->arena, sizeof(struct trip_name)));
    append(world, (struct cell){.key = {row, COLUMN_STATUS, 1},
                                .body = arena_copy(&world->arena, buf_slice(&body))});
    buf_fini(&body);
    world_show(world, node, number);
    return number;
}

void world_step(struct world *world, int node, size_t trip, enum trip_event event, int driver,
                struct answer *answer)
{
    struct slice person = driver < 0 ? SLICE("rider") : world_driver_name(world, (size_t)driver);
    *answer = (struct answer){0};
    world_tell(world, node,
               &(struct input){.kind = INPUT_STEP,
                               .step = {world->trips[trip].id,
                                        {.event = event, .person = person},
                                        {.driver = event == ON_ASSIGN ? person : SLICE("")},
                                        answer}});
}

bool world_follow(struct world *world, int node)
{
    if (world->nodes[node].followed == world->cells.len)
        return false;
    struct cell cell = world->cells.items[world->nodes[node].followed++];
    struct trip_id id;
    struct trip_status status;
    if (slice_eq(cell.key.column, COLUMN_STATUS) && trip_id_parse(cell.key.row, &id) &&
        trip_status_parse(&cell, &world->arena, &status, NULL) == OK)
        world_tell(world, node, &(struct input){.kind = INPUT_STATUS, .status = {id, &status}});
    return true;
}

static void answer_operation(struct world *world, size_t index)
{
    struct operation operation = world->operations.items[index];
    memmove(&world->operations.items[index], &world->operations.items[index + 1],
            (--world->operations.len - index) * sizeof operation);
    operation.result.kind = INPUT_RESULT;
    operation.result.result.task = operation.action.store.task;
    if (operation.node >= 0)
        world_tell(world, operation.node, &operation.result);
}

void world_advance(struct world *world, size_t index)
{
    struct operation *operation = &world->operations.items[index];
    const struct action *action = &operation->action;
    if (operation->is_done) {
        answer_operation(world, index);
        return;
    }
    operation->is_done = true;
    if (action->kind == ACTION_APPEND)
        operation->result.result.err =
            append(world, (struct cell){.key = action->store.key, .body = action->store.body});
    else if (action->kind == ACTION_READ_CELLS)
        operation->result.result.cells = read_cells(world, action->store.key);
    else
        operation->result.result.trip =
            trip_copy(&world->trips[trip_number(action->store.trip)], &world->arena);
}

void world_fail(struct world *world, size_t index)
{
    struct operation straggler = world->operations.items[index];
    if (!straggler.is_done && straggler.node >= 0) {
        straggler.node = -1;
        *VEC_PUSH(&world->operations) = straggler;
    }
    world->operations.items[index].result.result.err = ERR_UNAVAILABLE;
    answer_operation(world, index);
}

void world_run(struct world *world, int node, int64_t ms, const char *column)
{
    int64_t end_ms = world->now_ms + ms;
    int64_t skew_ms = world->nodes[node].skew_ms;
    for (;;) {
        size_t next = 0;
        while (next < world->operations.len && world->operations.items[next].node != node)
            next++;
        int64_t due_ms = dispatch_due_ms(world->nodes[node].dispatch);
        if (next < world->operations.len) {
            const struct operation *operation = &world->operations.items[next];
            if (column != NULL && operation->action.kind == ACTION_APPEND && !operation->is_done &&
                slice_eq(operation->action.store.key.column, slice_of(column)))
                return;
            world_advance(world, next);
        } else if (due_ms <= end_ms + skew_ms) {
            world->now_ms = MAX(world->now_ms, due_ms - skew_ms);
            world_tick(world, node);
        } else {
            world->now_ms = end_ms;
            return;
        }
    }
}

const char *world_story(struct world *world, size_t trip)
{
    struct trip_name name;
    struct cells cells = read_cells(
        world, (struct cell_key){trip_id_format(world->trips[trip].id, &name), COLUMN_STATUS, 1});
    struct buf story = {0};
    for (size_t i = 0; i < cells.len; i++) {
        struct trip_status status;
        assert_int_equal(trip_status_parse(&cells.items[i], &world->arena, &status, NULL), OK);
        buf_printf(&story, "%s%s%s%.*s", i > 0 ? " " : "", trip_event_name(status.event).data,
                   status.driver.len > 0 ? ":" : "", SLICE_ARG(status.driver));
    }
    const char *text = arena_copy(&world->arena, (struct slice){story.data, story.len + 1}).data;
    buf_fini(&story);
    return text;
}
