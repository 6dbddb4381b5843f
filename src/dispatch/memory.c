#include "dispatch/memory.h"

#include <xxhash.h>

enum { AT_PICKUP_M = 200 };

/* A trip first met later than this after its booking, as at a restart, is not news of demand. */
enum { RECENT_MS = 60000 };

/* A rider who books again this soon, from the same hexagon, still needs only one car. */
enum { RETRY_MS = 600000 };

static struct slice trip_key(const struct map_link *link)
{
    return trip_id_bytes(&CONTAINER_OF(link, const struct open_trip, link)->trip.id);
}

static struct slice driver_key(const struct map_link *link)
{
    return driver_id(CONTAINER_OF(link, const struct driver, link));
}

static void drop_first_step(struct open_trip *open)
{
    struct queued_step *first = open->steps;
    open->steps = first->next;
    free(first->text);
    free(first);
}

static void free_trip(struct map_link *link)
{
    struct open_trip *open = CONTAINER_OF(link, struct open_trip, link);
    while (open->steps != NULL)
        drop_first_step(open);
    buf_fini(&open->route.encoded);
    free(open->task);
    free(open->text);
    free(open);
}

static void free_driver(struct map_link *link)
{
    free(CONTAINER_OF(link, struct driver, link));
}

void memory_init(struct dispatch *dispatch)
{
    map_init(&dispatch->trips, trip_key, rng_next(&dispatch->rng));
    map_init(&dispatch->drivers, driver_key, rng_next(&dispatch->rng));
    list_init(&dispatch->attempts);
    list_init(&dispatch->fresh);
    list_init(&dispatch->resting);
    list_init(&dispatch->woken);
}

void memory_fini(struct dispatch *dispatch)
{
    map_fini(&dispatch->trips, free_trip);
    map_fini(&dispatch->drivers, free_driver);
    timers_fini(&dispatch->trip_timers);
    timers_fini(&dispatch->attempt_timers);
    buf_fini(&dispatch->body);
}

struct open_trip *open_trip_find(const struct dispatch *dispatch, struct trip_id id)
{
    struct map_link *link = map_find(&dispatch->trips, trip_id_bytes(&id));
    return link != NULL ? CONTAINER_OF(link, struct open_trip, link) : NULL;
}

struct open_trip *open_trip_get(struct dispatch *dispatch, struct trip_id id)
{
    struct open_trip *open = open_trip_find(dispatch, id);
    if (open == NULL) {
        open = NEW(struct open_trip);
        open->trip.id = id;
        open->newest_ref = 1;
        list_init(&open->queue_link);
        map_insert(&dispatch->trips, &open->link);
    }
    return open;
}

static void unbind(struct dispatch *dispatch, struct open_trip *open)
{
    if (open->driver == NULL)
        return;
    if (open->driver->trip == open)
        open->driver->trip = NULL;
    driver_release(dispatch, open->driver);
    open->driver = NULL;
}

void open_trip_forget(struct dispatch *dispatch, struct open_trip *open)
{
    dispatch->waiting_riders -= open->trip.status.state == TRIP_REQUESTED;
    unbind(dispatch, open);
    list_remove(&open->queue_link);
    timers_set(&dispatch->trip_timers, &open->timer, TIME_NEVER);
    map_remove(&dispatch->trips, &open->link);
    free_trip(&open->link);
}

/* Each offer binds anew, so the same count of offers means the same claim. */
static void rebind(struct dispatch *dispatch, struct open_trip *open,
                   const struct trip_status *next)
{
    const struct trip_status *last = &open->trip.status;
    if (open->driver != NULL && (!trip_state_binds(next->state) || next->offers != last->offers)) {
        open->driver->closed_claim = MAX(open->driver->closed_claim, last->claim);
        unbind(dispatch, open);
    }
    if (open->driver == NULL && trip_state_binds(next->state)) {
        open->driver = driver_hold(dispatch, next->driver);
        open->driver->trip = open;
    }
    if (open->driver != NULL)
        open->driver->heard_ms = dispatch->now_ms;
}

/* The ride begins at the driver's last fix, unless that is from the drive to the pickup. With no
 * fix, as after a restart, the pickup is the best that we know. */
static void begin_route(const struct dispatch *dispatch, struct open_trip *open)
{
    const struct trip *trip = &open->trip;
    if (trip->status.state != TRIP_IN_TRANSIT || trip->route_pieces > 0 ||
        open->route.encoded.len > 0 || !leads(dispatch, open))
        return;
    ASSERT(open->driver != NULL);
    struct point pickup = trip->request.pickup.at;
    struct point at = open->driver->is_heard ? open->driver->at : pickup;
    if (point_distance_m(at, pickup) <= AT_PICKUP_M)
        route_piece_add(&open->route, at, trip->status.started_at_ms);
}

bool open_trip_review(struct dispatch *dispatch, struct open_trip *open)
{
    const struct dispatch_options *options = &dispatch->options;
    if (options->owns == NULL || open->trip.status.ref == 0 ||
        options->owns(options->context, open->trip.request.pickup.at) == open->is_ours)
        return false;
    open->is_ours = !open->is_ours;
    open->found_nobody = false;
    list_remove(&open->queue_link);
    if (open->driver != NULL) { /* The last owner heard it, not we. */
        open->driver->heard_ms = dispatch->now_ms;
        open->driver->is_heard = false;
    }
    begin_route(dispatch, open);
    return true;
}

static bool is_retry(struct dispatch *dispatch, const struct trip_request *request)
{
    uint64_t rider =
        XXH3_64bits_withSeed(request->rider.data, request->rider.len, dispatch->options.seed);
    struct asker *asker = &dispatch->askers[rider % ASKERS];
    if (asker->rider == rider && asker->hex.index == request->pickup.hex.index &&
        dispatch->now_ms - asker->at_ms < RETRY_MS)
        return true;
    *asker = (struct asker){rider, request->pickup.hex, dispatch->now_ms};
    return false;
}

static void note_request(struct dispatch *dispatch, const struct trip *trip)
{
    const struct trip_request *request = &trip->request;
    if (dispatch->options.balance != NULL && !trip_state_is_final(trip->status.state) &&
        dispatch->now_ms - request->created_at_ms < RECENT_MS && !is_retry(dispatch, request))
        balance_note_request(dispatch->options.balance, dispatch->now_ms, request->pickup.at,
                             request->pickup.hex, request->category);
}

void open_trip_update(struct dispatch *dispatch, struct open_trip *open, const struct trip *trip)
{
    const struct trip_status *status = &trip->status;
    if (status->ref <= open->trip.status.ref)
        return;
    rebind(dispatch, open, status);
    if (status->state != TRIP_REQUESTED)
        list_remove(&open->queue_link);
    bool is_first = open->trip.status.ref == 0;
    dispatch->waiting_riders += status->state == TRIP_REQUESTED;
    dispatch->waiting_riders -= open->trip.status.state == TRIP_REQUESTED;

    char *old_text = open->text;
    open->trip = *trip;
    open->text = trip_own(&open->trip);
    free(old_text);
    open->newest_ref = MAX(open->newest_ref, status->ref);
    open->breadth = 0;
    if (is_first) {
        open_trip_review(dispatch, open);
        note_request(dispatch, &open->trip);
    }
    begin_route(dispatch, open);
    if (!is_first || !trip_state_is_final(open->trip.status.state))
        emit(dispatch, ACTION_NOTIFY)->notify = trip_copy(&open->trip, &dispatch->out->arena);
}

void open_trip_learn(struct dispatch *dispatch, struct open_trip *open,
                     const struct trip_status *status)
{
    open->newest_ref = MAX(open->newest_ref, status->ref);
    if (open->trip.status.ref == 0 || status->ref != open->trip.status.ref + 1)
        return;
    struct trip trip = open->trip;
    trip_advance(&trip, status, &dispatch->out->arena);
    open_trip_update(dispatch, open, &trip);
}

void open_trip_reply(struct dispatch *dispatch, struct open_trip *open, enum err err,
                     const char *detail)
{
    struct arena *arena = &dispatch->out->arena;
    struct action *action = emit(dispatch, ACTION_REPLY);
    action->reply.caller = open->steps->caller;
    action->reply.err = err;
    if (err == OK || err == ERR_CONFLICT)
        action->reply.trip = trip_copy(&open->trip, arena);
    if (detail != NULL)
        action->reply.detail = arena_string(arena, slice_of(detail));
    drop_first_step(open);
}

struct driver *driver_find(const struct dispatch *dispatch, struct slice id)
{
    struct map_link *link = map_find(&dispatch->drivers, id);
    return link != NULL ? CONTAINER_OF(link, struct driver, link) : NULL;
}

static void emit_driver(struct dispatch *dispatch, enum action_kind kind,
                        const struct driver *driver)
{
    struct action *action = emit(dispatch, kind);
    action->driver.id = arena_copy(&dispatch->out->arena, driver_id(driver));
    action->driver.closed_claim = driver->closed_claim;
}

struct driver *driver_hold(struct dispatch *dispatch, struct slice id)
{
    struct driver *driver = driver_find(dispatch, id);
    if (driver == NULL) {
        ASSERT(id.len > 0 && id.len <= PERSON_ID_MAX);
        driver = mem_zalloc(1, sizeof *driver + id.len);
        driver->id_len = (uint8_t)id.len;
        memcpy(driver->id, id.data, id.len);
        map_insert(&dispatch->drivers, &driver->link);
        emit_driver(dispatch, ACTION_HOLD, driver);
        if (dispatch->options.balance != NULL)
            balance_note_busy(dispatch->options.balance, id);
    }
    driver->users++;
    return driver;
}

void driver_release(struct dispatch *dispatch, struct driver *driver)
{
    if (--driver->users > 0)
        return;
    emit_driver(dispatch, ACTION_RELEASE, driver);
    if (dispatch->options.balance != NULL && driver->is_heard)
        heat_note_freed(balance_heat(dispatch->options.balance), hex_of(driver->at));
    map_remove(&dispatch->drivers, &driver->link);
    free(driver);
}

struct action *emit(struct dispatch *dispatch, enum action_kind kind)
{
    struct action *action = VEC_PUSH(&dispatch->out->list);
    memset(action, 0, sizeof *action);
    action->kind = kind;
    return action;
}

void emit_store(struct dispatch *dispatch, enum action_kind kind, struct dispatch_task *task,
                struct cell_key key, struct slice body)
{
    struct action *action = emit(dispatch, kind);
    action->store.task = task;
    action->store.key = key;
    action->store.key.row = arena_copy(&dispatch->out->arena, key.row);
    action->store.body = arena_copy(&dispatch->out->arena, body);
}

struct cell_key trip_cell_key(struct dispatch *dispatch, struct trip_id id, struct slice column,
                              uint32_t ref)
{
    struct trip_name *name = arena_alloc(&dispatch->out->arena, sizeof *name);
    return (struct cell_key){trip_id_format(id, name), column, ref};
}

int64_t jittered(struct dispatch *dispatch, uint32_t ms)
{
    return dispatch->now_ms + ms - rng_below(&dispatch->rng, ms / 2);
}
