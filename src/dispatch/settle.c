#include "dispatch/settle.h"

#include "dispatch/attempt.h"

enum { FIRST_RETRY_MS = 250, RETRY_DOUBLINGS = 4 };

/* A driver whom we have never heard may be pinging another dispatcher, which then judges first. */
enum { UNHEARD_FACTOR = 10 };

/* An append or a read, kept whole so that a failed one is repeated to the byte. */
struct trip_task {
    struct dispatch_task task;
    struct open_trip *open;
    enum { TASK_READ, TASK_STATUS, TASK_ROUTE } kind;
    bool answers_step;
    bool is_waiting; /* It failed, and the trip's timer will repeat it. */
    unsigned failures;
    uint32_t ref;
    size_t body_len;
    char body[];
};

static struct cell cell_of(struct dispatch *dispatch, const struct trip_task *task)
{
    struct slice column = task->kind == TASK_ROUTE ? COLUMN_ROUTE : COLUMN_STATUS;
    return (struct cell){.key = trip_cell_key(dispatch, task->open->trip.id, column, task->ref),
                         .body = {task->body, task->body_len}};
}

static void ask(struct dispatch *dispatch, struct trip_task *task)
{
    task->is_waiting = false;
    if (task->kind == TASK_READ) {
        struct action *action = emit(dispatch, ACTION_READ_TRIP);
        action->store.task = &task->task;
        action->store.trip = task->open->trip.id;
    } else {
        struct cell cell = cell_of(dispatch, task);
        emit_store(dispatch, ACTION_APPEND, &task->task, cell.key, cell.body);
    }
}

static void refuse_steps(struct dispatch *dispatch, struct open_trip *open, enum err err,
                         const char *detail)
{
    while (open->steps != NULL)
        open_trip_reply(dispatch, open, err, detail);
}

/* Callers hear at once that the outcome is unknown. We go on asking until it is known. */
static void wait_and_repeat(struct dispatch *dispatch, struct trip_task *task)
{
    refuse_steps(dispatch, task->open, ERR_UNAVAILABLE, NULL);
    task->answers_step = false;
    task->is_waiting = true;
    uint32_t wait_ms = FIRST_RETRY_MS << MIN(task->failures, RETRY_DOUBLINGS);
    task->failures++;
    timers_set(&dispatch->trip_timers, &task->open->timer, jittered(dispatch, wait_ms));
}

static void finish_append(struct dispatch *dispatch, const struct trip_task *task, enum err err)
{
    struct open_trip *open = task->open;
    if (task->kind == TASK_ROUTE) {
        open->trip.route_pieces = task->ref;
    } else if (err == ERR_CONFLICT) {
        open->newest_ref = MAX(open->newest_ref, task->ref); /* So the winner is read. */
    } else {
        struct cell cell = cell_of(dispatch, task);
        struct trip_status status;
        err = trip_status_parse(&cell, &dispatch->out->arena, &status, NULL);
        ASSERT(err == OK);
        open_trip_learn(dispatch, open, &status);
        if (task->answers_step)
            open_trip_reply(dispatch, open, OK, NULL);
    }
}

static void on_result(struct dispatch *dispatch, struct dispatch_task *done, const struct input *in)
{
    struct trip_task *task = CONTAINER_OF(done, struct trip_task, task);
    struct open_trip *open = task->open;
    enum err err = in->result.err;

    if (open->trip.status.ref == 0 && (err == ERR_NOT_FOUND || err == ERR_CORRUPT)) {
        refuse_steps(dispatch, open, err, err == ERR_NOT_FOUND ? "no such trip" : NULL);
        open_trip_forget(dispatch, open);
        return;
    }
    if (err != OK && err != ERR_CONFLICT) {
        wait_and_repeat(dispatch, task);
        return;
    }
    if (task->kind == TASK_ROUTE && err == ERR_CONFLICT) {
        task->ref++; /* An earlier owner stored one more piece. Ours follows it. */
        ask(dispatch, task);
        return;
    }

    if (task->kind == TASK_READ) {
        open_trip_update(dispatch, open, in->result.trip);
        open->is_past = trip_state_is_final(open->trip.status.state);
    } else {
        finish_append(dispatch, task, err);
    }
    free(task);
    open->task = NULL;
    settle(dispatch, open);
}

/* Starts a task whose body, if any, is in `dispatch->body`. */
static void start(struct dispatch *dispatch, struct open_trip *open, const struct trip_task *head)
{
    size_t len = head->kind == TASK_READ ? 0 : dispatch->body.len;
    struct trip_task *task = mem_alloc(sizeof *task + len);
    *task = *head;
    task->task.finished = on_result;
    task->open = open;
    task->body_len = len;
    if (len > 0)
        memcpy(task->body, dispatch->body.data, len);
    open->task = task;
    ask(dispatch, task);
}

static void append_status(struct dispatch *dispatch, struct open_trip *open,
                          const struct trip_status *status, bool answers_step)
{
    dispatch->body.len = 0;
    trip_status_put_json(&dispatch->body, status);
    start(
        dispatch, open,
        &(struct trip_task){.kind = TASK_STATUS, .ref = status->ref, .answers_step = answers_step});
}

static void append_route(struct dispatch *dispatch, struct open_trip *open)
{
    dispatch->body.len = 0;
    route_piece_seal(&open->route, &dispatch->body);
    start(dispatch, open,
          &(struct trip_task){.kind = TASK_ROUTE, .ref = open->trip.route_pieces + 1});
}

/* The offer goes at the claim's ref or nowhere. The attempt, and so its hold on the driver, lasts
 * until we know what stands at that ref: it may be a rival's offer to the same driver. */
static void make_offer(struct dispatch *dispatch, struct open_trip *open)
{
    const struct attempt *attempt = open->attempt;
    struct trip_status next =
        trip_status_after(&open->trip.status, attempt->event, dispatch->now_ms);
    ASSERT(next.ref == attempt->claim.status_ref);
    next.driver = driver_id(attempt->driver);
    next.claim = attempt->claim_ref;
    next.offer_expires_at_ms = dispatch->now_ms + dispatch->options.offer_timeout_ms;
    next.pickup_at_ms = dispatch->now_ms + attempt->eta_ms;
    next.why = buf_slice(&attempt->why);
    append_status(dispatch, open, &next, false);
}

/* A service's choice goes through the same claim. The step stays first in line meanwhile, and
 * finds itself already taken once the offer is durable. */
static void assign_driver(struct dispatch *dispatch, struct open_trip *open)
{
    const struct assignee *assignee = &open->steps->assignee;
    if (assignee->driver.len > 0 && driver_find(dispatch, assignee->driver) == NULL)
        attempt_start(dispatch, open, assignee, &(struct why){.score.eta_ms = assignee->eta_ms},
                      ON_ASSIGN, settle);
    else
        open_trip_reply(dispatch, open, ERR_CONFLICT, "driver_uuid: that driver is not available");
}

/* The bill is made from what precedes COMPLETED. Returns whether there was anything to store. */
static bool store_route_first(struct dispatch *dispatch, struct open_trip *open)
{
    if (open->route.encoded.len == 0 || open->steps->has_stored_route)
        return false;
    open->steps->has_stored_route = true;
    append_route(dispatch, open);
    return true;
}

static void take_step(struct dispatch *dispatch, struct open_trip *open)
{
    struct queued_step *queued = open->steps;
    if (queued->is_route_only) {
        if (!store_route_first(dispatch, open))
            open_trip_reply(dispatch, open, OK, NULL);
        return;
    }
    enum trip_event event;
    bool is_repeat;
    struct diag diag;
    enum err err = trip_step_judge(&open->trip, &queued->step, &event, &is_repeat, &diag);

    /* An append finds out for itself whether we are behind a rival. A mere answer would not. */
    if ((err != OK || is_repeat) && dispatch->options.has_rivals && !queued->has_read) {
        queued->has_read = true;
        start(dispatch, open, &(struct trip_task){.kind = TASK_READ});
    } else if (err != OK || is_repeat) {
        open_trip_reply(dispatch, open, err, err != OK ? diag.text : NULL);
    } else if (event == ON_ASSIGN) {
        assign_driver(dispatch, open);
    } else if (!store_route_first(dispatch, open)) {
        struct trip_status next = trip_status_after(&open->trip.status, event, dispatch->now_ms);
        next.reason = queued->step.reason;
        next.fare = queued->step.meter;
        append_status(dispatch, open, &next, true);
    }
}

static int64_t silence_ms(const struct dispatch *dispatch, const struct open_trip *open)
{
    const struct dispatch_options *options = &dispatch->options;
    bool may_ping_rival =
        options->has_rivals && !open->driver->is_heard && (options->owns == NULL || !open->is_told);
    return options->silent_driver_timeout_ms * (may_ping_rival ? UNHEARD_FACTOR : 1);
}

/* When the trip times out, and with what. */
static int64_t deadline_ms(const struct dispatch *dispatch, const struct open_trip *open,
                           enum trip_event *event)
{
    const struct trip_status *status = &open->trip.status;
    int64_t delay_ms = leads(dispatch, open) ? 0 : STANDBY_MS;
    switch (status->state) {
    case TRIP_REQUESTED:
        *event = ON_SEARCH_TIMEOUT;
        if (open->found_nobody && leads(dispatch, open) && open->is_told &&
            open->trip.request.is_immediate && status->offers == 0)
            return dispatch->now_ms;
        return status->searching_since_ms + dispatch->options.search_timeout_ms + delay_ms;
    case TRIP_OFFERED:
        *event = ON_OFFER_TIMEOUT;
        return status->offer_expires_at_ms + delay_ms;
    case TRIP_ACCEPTED:
    case TRIP_ARRIVING:
        *event = ON_DRIVER_SILENT;
        return leads(dispatch, open) ? open->driver->heard_ms + silence_ms(dispatch, open)
                                     : TIME_NEVER;
    default:
        return TIME_NEVER;
    }
}

static bool has_route_to_store(const struct dispatch *dispatch, const struct open_trip *open)
{
    return open->trip.status.state == TRIP_IN_TRANSIT &&
           (dispatch->is_stopping || !leads(dispatch, open) ? open->route.encoded.len > 0
                                                            : route_piece_is_full(&open->route));
}

static void join_next_round(struct dispatch *dispatch, struct open_trip *open)
{
    if (wants_driver(open) && !open->is_in_round && list_is_empty(&open->queue_link)) {
        open->queued_ms = (uint32_t)dispatch->now_ms;
        list_push(&dispatch->fresh, &open->queue_link);
    }
}

/* Nobody is waiting on the trip. */
static void idle(struct dispatch *dispatch, struct open_trip *open)
{
    enum trip_event event = ON_SEARCH_TIMEOUT;
    int64_t due_ms = deadline_ms(dispatch, open, &event);
    if (open->is_past) {
        open_trip_forget(dispatch, open);
    } else if (due_ms <= dispatch->now_ms) {
        struct trip_status next = trip_status_after(&open->trip.status, event, dispatch->now_ms);
        append_status(dispatch, open, &next, false);
    } else if (has_route_to_store(dispatch, open)) {
        append_route(dispatch, open);
    } else if (leads(dispatch, open)) {
        timers_set(&dispatch->trip_timers, &open->timer, due_ms);
        join_next_round(dispatch, open);
    } else {
        int64_t step_in_ms = wants_driver(open) ? jittered(dispatch, 2 * STANDBY_MS) : TIME_NEVER;
        timers_set(&dispatch->trip_timers, &open->timer, MIN(due_ms, step_in_ms));
    }
}

bool wants_driver(const struct open_trip *open)
{
    return open->trip.status.state == TRIP_REQUESTED && open->task == NULL && open->attempt == NULL;
}

void settle(struct dispatch *dispatch, struct open_trip *open)
{
    while (open->task == NULL && (open->attempt == NULL || open->attempt->is_claimed)) {
        uint32_t ref = open->trip.status.ref;
        if (ref < open->newest_ref) {
            start(dispatch, open, &(struct trip_task){.kind = TASK_READ});
        } else if (open->attempt != NULL && ref < open->attempt->claim.status_ref) {
            make_offer(dispatch, open);
        } else if (open->attempt != NULL) {
            attempt_end(dispatch, open->attempt);
        } else if (open->steps != NULL) {
            take_step(dispatch, open);
        } else {
            idle(dispatch, open);
            return;
        }
    }
}

void settle_now(struct dispatch *dispatch, struct open_trip *open)
{
    if (open->task != NULL && open->task->is_waiting)
        ask(dispatch, open->task);
    else
        settle(dispatch, open);
}

/* An owner can be alive to the ring and yet cut off from the store. So a rider who is still waiting
 * gets one search from the others too, now and then. */
void settle_on_time(struct dispatch *dispatch, struct open_trip *open)
{
    if (!leads(dispatch, open))
        join_next_round(dispatch, open);
    settle_now(dispatch, open);
}
