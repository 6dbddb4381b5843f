#include "dispatch/dispatch.h"

#include "dispatch/attempt.h"
#include "dispatch/round.h"
#include "dispatch/settle.h"

enum { TIMERS_PER_TICK = 1024, REVIEWS_PER_TICK = 4096, QUEUED_STEPS_MAX = 256 };

/* A fix stamped longer before `start` than clocks usually differ is from the drive to the pickup.
 */
enum { START_SLACK_MS = 2000 };

void actions_clear(struct actions *actions)
{
    actions->list.len = 0;
    arena_clear(&actions->arena);
}

void actions_fini(struct actions *actions)
{
    free(actions->list.items);
    arena_fini(&actions->arena);
}

struct dispatch *dispatch_new(const struct dispatch_options *options)
{
    struct dispatch *dispatch = NEW(struct dispatch);
    dispatch->options = *options;
    dispatch->rng.state = options->seed;
    dispatch->round = round_new(rng_next(&dispatch->rng));
    memory_init(dispatch);
    return dispatch;
}

void dispatch_free(struct dispatch *dispatch)
{
    round_free(dispatch->round);
    attempts_free(dispatch);
    memory_fini(dispatch);
    free(dispatch);
}

static void review(struct map_link *link, void *dispatch)
{
    struct open_trip *open = CONTAINER_OF(link, struct open_trip, link);
    if (open_trip_review(dispatch, open))
        settle(dispatch, open);
}

static void on_tick(struct dispatch *dispatch)
{
    if (dispatch->is_reviewing) {
        dispatch->reviewed =
            map_walk(&dispatch->trips, dispatch->reviewed, REVIEWS_PER_TICK, review, dispatch);
        dispatch->is_reviewing = dispatch->reviewed != 0;
    }
    for (size_t i = 0; i < TIMERS_PER_TICK; i++) {
        struct timer *timer = timers_pop(&dispatch->attempt_timers, dispatch->now_ms);
        if (timer != NULL)
            attempt_wake(dispatch, CONTAINER_OF(timer, struct attempt, timer));
        else if ((timer = timers_pop(&dispatch->trip_timers, dispatch->now_ms)) != NULL)
            settle_on_time(dispatch, CONTAINER_OF(timer, struct open_trip, timer));
        else
            break;
    }
    round_start(dispatch);
}

static void on_trip(struct dispatch *dispatch, const struct trip *trip)
{
    struct open_trip *open = open_trip_get(dispatch, trip->id);
    open_trip_update(dispatch, open, trip);
    open->is_told = true;
    open->is_past |= trip_state_is_final(trip->status.state);
    settle(dispatch, open);
}

/* A trip that we closed ourselves is kept until the feed has caught up with it. Otherwise each of
 * its earlier cells would look like news of a stranger, and cost a read. */
static void on_status(struct dispatch *dispatch, struct trip_id id,
                      const struct trip_status *status)
{
    bool is_final = trip_state_is_final(status->state);
    struct open_trip *open = is_final ? open_trip_find(dispatch, id) : open_trip_get(dispatch, id);
    if (open == NULL || (!is_final && status->ref <= open->trip.status.ref))
        return;
    open_trip_learn(dispatch, open, status);
    open->is_past |= is_final;
    settle(dispatch, open);
}

static void on_step(struct dispatch *dispatch, const struct input *input)
{
    struct open_trip *open = open_trip_get(dispatch, input->step.trip);
    struct queued_step **end = &open->steps;
    size_t waiting = 0;
    for (; *end != NULL; end = &(*end)->next)
        waiting++;
    if (waiting >= QUEUED_STEPS_MAX) {
        struct action *action = emit(dispatch, ACTION_REPLY);
        action->reply.caller = input->step.caller;
        action->reply.err = ERR_UNAVAILABLE;
        action->reply.detail = "this trip has 256 steps waiting, which is the limit";
        return;
    }

    struct queued_step *queued = *end = NEW(struct queued_step);
    queued->step = input->step.step;
    queued->caller = input->step.caller;
    queued->assignee = input->step.assignee;
    queued->is_route_only = input->step.is_route_only;
    struct slice *texts[] = {&queued->step.person, &queued->step.reason, &queued->step.meter,
                             &queued->assignee.driver};
    queued->text = slice_own(texts, ARRAY_LEN(texts));
    settle_now(dispatch, open);
}

static void on_moved(struct dispatch *dispatch, struct slice id, struct point at, int64_t at_ms)
{
    struct driver *driver = driver_find(dispatch, id);
    if (driver == NULL)
        return;
    driver->at = at;
    driver->is_heard = true;
    driver->heard_ms = dispatch->now_ms;

    struct open_trip *open = driver->trip;
    if (open == NULL || open->trip.status.state != TRIP_IN_TRANSIT ||
        at_ms < open->trip.status.started_at_ms - START_SLACK_MS)
        return;
    route_piece_add(&open->route, at, at_ms);
    if (route_piece_is_full(&open->route) || !leads(dispatch, open))
        settle(dispatch, open);
}

static void store_route(struct map_link *link, void *dispatch)
{
    struct open_trip *open = CONTAINER_OF(link, struct open_trip, link);
    if (open->trip.status.state == TRIP_IN_TRANSIT && !open->is_past)
        settle(dispatch, open);
}

void dispatch_step(struct dispatch *dispatch, int64_t now_ms, const struct input *input,
                   struct actions *out)
{
    dispatch->now_ms = now_ms;
    dispatch->out = out;
    switch (input->kind) {
    case INPUT_TICK:
        on_tick(dispatch);
        break;
    case INPUT_STOP:
        dispatch->is_stopping = true;
        map_each(&dispatch->trips, store_route, dispatch);
        break;
    case INPUT_OWNERS_CHANGED:
        dispatch->is_reviewing = true;
        dispatch->reviewed = 0;
        break;
    case INPUT_TRIP:
        on_trip(dispatch, input->trip);
        break;
    case INPUT_STATUS:
        on_status(dispatch, input->status.trip, input->status.status);
        break;
    case INPUT_STEP:
        on_step(dispatch, input);
        break;
    case INPUT_MOVED:
        on_moved(dispatch, input->moved.driver, input->moved.at, input->moved.at_ms);
        break;
    case INPUT_CANDIDATES:
        round_take_candidates(dispatch, input->candidates.items, input->candidates.count,
                              input->candidates.is_partial);
        break;
    case INPUT_ETAS:
        round_take_etas(dispatch, input->eta_ms);
        break;
    case INPUT_RESULT:
        input->result.task->finished(dispatch, input->result.task, input);
        break;
    }
}

int64_t dispatch_due_ms(const struct dispatch *dispatch)
{
    if (dispatch->is_reviewing)
        return 0;
    int64_t trips_ms = timers_next_ms(&dispatch->trip_timers);
    int64_t attempts_ms = timers_next_ms(&dispatch->attempt_timers);
    int64_t round_ms = round_due_ms(dispatch);
    return MIN(MIN(trips_ms, attempts_ms), round_ms);
}

size_t dispatch_waiting_riders(const struct dispatch *dispatch)
{
    return dispatch->waiting_riders;
}

size_t dispatch_open_trips(const struct dispatch *dispatch)
{
    return dispatch->trips.count;
}

int64_t dispatch_backlog_ms(const struct dispatch *dispatch, int64_t now_ms)
{
    if (list_is_empty(&dispatch->fresh))
        return 0;
    const struct open_trip *first =
        CONTAINER_OF(dispatch->fresh.next, const struct open_trip, queue_link);
    return (int32_t)((uint32_t)now_ms - first->queued_ms);
}

const struct trip *dispatch_find(const struct dispatch *dispatch, struct trip_id id)
{
    const struct open_trip *open = open_trip_find(dispatch, id);
    return open != NULL && open->trip.status.ref > 0 ? &open->trip : NULL;
}

const struct trip *dispatch_trip_of(const struct dispatch *dispatch, struct slice driver)
{
    const struct driver *found = driver_find(dispatch, driver);
    return found != NULL && found->trip != NULL ? &found->trip->trip : NULL;
}

bool dispatch_dropoff_of(const struct dispatch *dispatch, struct slice driver, struct point *out)
{
    const struct trip *trip = dispatch_trip_of(dispatch, driver);
    if (trip == NULL || trip->status.state != TRIP_IN_TRANSIT ||
        trip->request.dropoff.hex.index == 0)
        return false;
    *out = trip->request.dropoff.at;
    return true;
}
