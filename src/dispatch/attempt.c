#include "dispatch/attempt.h"

enum {
    /* Long enough for a live rival to write the offer that its claim is for. */
    FENCE_WAIT_MS = 100,
    REPEAT_MS = 100,
    FAILURES_MAX = 3,
    /* How long a driver whom we could not claim stays out of the searches. */
    BENCH_MS = 2000,
};

static void ask_claim(struct dispatch *dispatch, struct attempt *attempt);
static void ask_rival_status(struct dispatch *dispatch, struct attempt *attempt);

static struct attempt *attempt_of(struct dispatch_task *task)
{
    return CONTAINER_OF(task, struct attempt, task);
}

static void free_attempt(struct attempt *attempt)
{
    buf_fini(&attempt->why);
    free(attempt->fence_text);
    free(attempt);
}

void attempt_end(struct dispatch *dispatch, struct attempt *attempt)
{
    if (attempt->trip != NULL)
        attempt->trip->attempt = NULL;
    driver_release(dispatch, attempt->driver);
    list_remove(&attempt->link);
    free_attempt(attempt);
}

static void later(struct dispatch *dispatch, struct attempt *attempt, uint32_t ms,
                  void (*ask)(struct dispatch *, struct attempt *))
{
    attempt->ask = ask;
    timers_set(&dispatch->attempt_timers, &attempt->timer, jittered(dispatch, ms));
}

static void now(struct dispatch *dispatch, struct attempt *attempt,
                void (*ask)(struct dispatch *, struct attempt *))
{
    attempt->ask = ask;
    attempt->failures = 0;
    ask(dispatch, attempt);
}

void attempt_wake(struct dispatch *dispatch, struct attempt *attempt)
{
    attempt->ask(dispatch, attempt);
}

/* Concludes nothing about any claim, so it is safe at any point: the next attempt finds out. */
static void give_up(struct dispatch *dispatch, struct attempt *attempt)
{
    struct open_trip *open = attempt->trip;
    open->attempt = NULL;
    attempt->trip = NULL;
    later(dispatch, attempt, BENCH_MS, attempt_end);
    attempt->settle(dispatch, open);
}

/* An absent cell may still commit, so an unknown outcome is settled by the identical append. */
static void repeat(struct dispatch *dispatch, struct attempt *attempt)
{
    if (++attempt->failures < FAILURES_MAX) {
        later(dispatch, attempt, REPEAT_MS, attempt->ask);
        return;
    }
    if (attempt->event == ON_ASSIGN && attempt->trip->steps != NULL)
        open_trip_reply(dispatch, attempt->trip, ERR_UNAVAILABLE, NULL);
    give_up(dispatch, attempt);
}

static void on_rival_closed(struct dispatch *dispatch, struct attempt *attempt)
{
    struct open_trip *open = attempt->trip;
    attempt->driver->closed_claim = MAX(attempt->driver->closed_claim, attempt->rival_ref);
    if (open->newest_ref < attempt->claim.status_ref) {
        attempt->claim_ref = attempt->driver->closed_claim + 1;
        now(dispatch, attempt, ask_claim);
        return;
    }
    void (*settle)(struct dispatch *, struct open_trip *) = attempt->settle;
    attempt_end(dispatch, attempt);
    settle(dispatch, open);
}

static void on_fence(struct dispatch *dispatch, struct dispatch_task *task, const struct input *in)
{
    struct attempt *attempt = attempt_of(task);
    if (in->result.err == ERR_CONFLICT) {
        now(dispatch, attempt, ask_rival_status); /* The winner may be the very offer. */
    } else if (in->result.err != OK) {
        repeat(dispatch, attempt);
    } else {
        if (slice_eq(trip_id_bytes(&attempt->rival.trip), trip_id_bytes(&attempt->claim.trip)))
            open_trip_learn(dispatch, attempt->trip, &attempt->fence);
        on_rival_closed(dispatch, attempt);
    }
}

static void ask_fence(struct dispatch *dispatch, struct attempt *attempt)
{
    dispatch->body.len = 0;
    trip_status_put_json(&dispatch->body, &attempt->fence);
    attempt->task.finished = on_fence;
    emit_store(dispatch, ACTION_APPEND, &attempt->task,
               trip_cell_key(dispatch, attempt->rival.trip, COLUMN_STATUS, attempt->fence.ref),
               buf_slice(&dispatch->body));
}

/* The fence follows from the stored cell before the claim's ref, never from what we remember. */
static void fence_later(struct dispatch *dispatch, struct attempt *attempt,
                        const struct trip_status *before)
{
    if (before->state != TRIP_REQUESTED) {
        give_up(dispatch, attempt); /* No dispatcher wrote such a claim. */
        return;
    }
    free(attempt->fence_text);
    attempt->fence = trip_status_after(before, ON_FENCE, dispatch->now_ms);
    attempt->fence_text = trip_status_own(&attempt->fence);
    later(dispatch, attempt, FENCE_WAIT_MS, ask_fence);
}

static void on_rival_status(struct dispatch *dispatch, struct dispatch_task *task,
                            const struct input *in)
{
    struct attempt *attempt = attempt_of(task);
    struct cells cells = in->result.cells;
    struct arena *arena = &dispatch->out->arena;
    struct trip_status *statuses = arena_alloc(arena, cells.len * sizeof *statuses);
    enum err err = in->result.err;
    for (size_t i = 0; i < cells.len && err == OK; i++)
        err = trip_status_parse(&cells.items[i], arena, &statuses[i], NULL);
    if (err != OK || cells.len == 0) {
        repeat(dispatch, attempt);
        return;
    }

    switch (claim_judge(&attempt->rival, driver_id(attempt->driver), statuses, cells.len)) {
    case CLAIM_CLOSED:
        on_rival_closed(dispatch, attempt);
        break;
    case CLAIM_BINDS:
        give_up(dispatch, attempt);
        break;
    case CLAIM_PENDING:
        fence_later(dispatch, attempt, &statuses[0]);
        break;
    }
}

static void ask_rival_status(struct dispatch *dispatch, struct attempt *attempt)
{
    const struct claim *rival = &attempt->rival;
    attempt->task.finished = on_rival_status;
    emit_store(dispatch, ACTION_READ_CELLS, &attempt->task,
               trip_cell_key(dispatch, rival->trip, COLUMN_STATUS, rival->status_ref - 1),
               (struct slice){0});
}

static void on_rival(struct dispatch *dispatch, struct dispatch_task *task, const struct input *in)
{
    struct attempt *attempt = attempt_of(task);
    const struct cell *latest = in->result.cells.items;
    if (in->result.err != OK ||
        claim_parse(latest, &dispatch->out->arena, &attempt->rival, NULL) != OK) {
        repeat(dispatch, attempt);
        return;
    }
    attempt->rival_ref = (uint32_t)latest->key.ref;
    now(dispatch, attempt, ask_rival_status);
}

static void ask_rival(struct dispatch *dispatch, struct attempt *attempt)
{
    attempt->task.finished = on_rival;
    emit_store(dispatch, ACTION_READ_CELLS, &attempt->task,
               (struct cell_key){driver_id(attempt->driver), COLUMN_CLAIM, 0}, (struct slice){0});
}

static void on_claim(struct dispatch *dispatch, struct dispatch_task *task, const struct input *in)
{
    struct attempt *attempt = attempt_of(task);
    if (in->result.err == ERR_CONFLICT) {
        now(dispatch, attempt, ask_rival);
    } else if (in->result.err != OK) {
        repeat(dispatch, attempt);
    } else {
        attempt->is_claimed = true;
        attempt->settle(dispatch, attempt->trip);
    }
}

static void ask_claim(struct dispatch *dispatch, struct attempt *attempt)
{
    dispatch->body.len = 0;
    claim_put_json(&dispatch->body, &attempt->claim);
    attempt->task.finished = on_claim;
    emit_store(dispatch, ACTION_APPEND, &attempt->task,
               (struct cell_key){driver_id(attempt->driver), COLUMN_CLAIM, attempt->claim_ref},
               buf_slice(&dispatch->body));
}

void attempt_start(struct dispatch *dispatch, struct open_trip *open,
                   const struct assignee *assignee, const struct why *why, enum trip_event event,
                   void (*settle)(struct dispatch *, struct open_trip *))
{
    ASSERT(open->trip.status.state == TRIP_REQUESTED && open->attempt == NULL);
    struct attempt *attempt = NEW(struct attempt);
    attempt->driver = driver_hold(dispatch, assignee->driver);
    attempt->driver->at = assignee->at;
    attempt->driver->is_heard = true;
    attempt->driver->closed_claim = assignee->closed_claim;
    attempt->trip = open;
    attempt->settle = settle;
    attempt->claim = (struct claim){open->trip.id, open->trip.status.ref + 1};
    attempt->claim_ref = attempt->driver->closed_claim + 1;
    attempt->eta_ms = assignee->eta_ms;
    why_put_json(&attempt->why, why);
    attempt->event = event;
    list_push(&dispatch->attempts, &attempt->link);
    list_remove(&open->queue_link);
    open->attempt = attempt;
    now(dispatch, attempt, ask_claim);
}

void attempts_free(struct dispatch *dispatch)
{
    while (!list_is_empty(&dispatch->attempts))
        free_attempt(CONTAINER_OF(list_shift(&dispatch->attempts), struct attempt, link));
}
