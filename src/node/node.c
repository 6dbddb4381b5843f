/* A node's life, and its place in the event loop. */
#include "base/system.h"
#include "node/parts.h"

_Static_assert((int)DRIVER_ID_MAX == (int)PERSON_ID_MAX &&
                   (int)CATEGORY_MAX == (int)TRIP_CATEGORY_MAX,
               "supply and trips must agree on what an id and a category are");

static int64_t due_ms(const struct node *node)
{
    int64_t dispatch_ms = dispatch_due_ms(node->dispatch);
    int64_t waiters_ms = timers_next_ms(&node->waiters);
    return MIN(dispatch_ms, waiters_ms);
}

/* An active idle handle is what keeps the loop from sleeping. */
static void keep_turning(uv_idle_t *hurry)
{
    (void)hurry;
}

static void on_alarm(uv_timer_t *alarm)
{
    struct node *node = alarm->data;
    node->alarm_ms = TIME_NEVER;
    uv_idle_start(&node->hurry, keep_turning);
}

/* Dispatch ticks after each turn's input, so that the requests of one turn make one round. */
static void on_after_io(uv_check_t *check)
{
    struct node *node = check->data;
    int64_t next_ms = due_ms(node);
    int64_t now_ms = next_ms == TIME_NEVER ? 0 : system_epoch_ms();
    if (next_ms <= now_ms) {
        node_tell(node, &(struct input){.kind = INPUT_TICK});
        node_end_waits(node, now_ms);
        next_ms = due_ms(node);
    }
    if (next_ms <= now_ms) {
        uv_idle_start(&node->hurry, keep_turning);
        return;
    }
    uv_idle_stop(&node->hurry);
    if (next_ms < node->alarm_ms) {
        node->alarm_ms = next_ms;
        uv_timer_start(&node->alarm, on_alarm, (uint64_t)(next_ms - now_ms), 0);
    }
}

static void on_sweep(uv_timer_t *sweep)
{
    struct node *node = sweep->data;
    supply_sweep(node->supply, system_epoch_ms());
}

static void on_recovered(void *node, const struct trip *trip)
{
    node_tell(node, &(struct input){.kind = INPUT_TRIP, .trip = trip});
}

static void on_observed(void *node, struct trip_id trip, const struct trip_status *status)
{
    node_tell(node, &(struct input){.kind = INPUT_STATUS, .status = {trip, status}});
}

static void start_serving(uv_timer_t *alarm)
{
    struct node *node = alarm->data;
    store_drain(node->store); /* Dispatch is still reading the trips that the index lacked. */
    feed_run_triggers(node->feed);
    uv_check_start(&node->after_io, on_after_io);
    on_alarm(alarm);
    node_join_ring(node);
}

static void on_caught_up(void *context, enum err err, const char *detail)
{
    struct node *node = context;
    if (err == OK)
        uv_timer_start(&node->alarm, start_serving, 0, 0);
    else
        node->options.ready(node->options.context, err, detail);
}

static bool owns_pickup(void *node, struct point pickup)
{
    return node_owner(node, pickup) == NULL;
}

enum err node_open(uv_loop_t *loop, const struct node_options *options, struct node **out,
                   struct diag *diag)
{
    struct store *store;
    TRY(store_open(loop, &options->store, &store, diag));

    struct node *node = *out = NEW(struct node);
    node->options = *options;
    node->store = store;
    node->supply = supply_new(&options->supply);
    node->speeds = speeds_new(&options->eta, system_random());
    node->osrm = osrm_new(loop, &options->osrm);
    node->surge = surge_log_open(loop, store);
    node->suspensions = suspensions_open(loop, node);
    node_open_hints(loop, node);
    node->options.dispatch.has_rivals = store_is_shared(store);
    node->options.dispatch.owns = options->ring.listen != NULL ? owns_pickup : NULL;
    node->options.dispatch.context = node;
    node->options.dispatch.balance = node->balance;
    node->dispatch = dispatch_new(&node->options.dispatch);
    node->sightings = mem_resize(NULL, SEARCH_RESULTS_MAX + 1, sizeof *node->sightings);
    watches_init(&node->trip_watches, system_random());
    watches_init(&node->driver_watches, system_random());
    list_init(&node->steppers);
    stopwatch_init(&node->figures.stopwatch, loop);

    uv_check_init(loop, &node->after_io);
    uv_idle_init(loop, &node->hurry);
    uv_timer_init(loop, &node->alarm);
    uv_timer_init(loop, &node->sweep);
    node->after_io.data = node->alarm.data = node->sweep.data = node;
    uv_timer_start(&node->sweep, on_sweep, SUPPLY_SWEEP_MS, SUPPLY_SWEEP_MS);

    struct follower_listener listener = {on_recovered, on_observed, on_caught_up, node};
    node->feed = feed_start(loop, store, options->triggers, &listener);
    node_open_overload(loop, node);

    enum err err = node_open_ring(loop, node, diag);
    if (err != OK) {
        node_close(node);
        uv_run(loop, UV_RUN_DEFAULT);
        node_free(node);
    }
    return err;
}

void node_close(struct node *node)
{
    osrm_close(node->osrm);
    surge_log_close(node->surge);
    suspensions_close(node->suspensions);
    node_close_hints(node);
    node_close_overload(node);
    node_close_ring(node);
    node_tell(node, &(struct input){.kind = INPUT_STOP});
    feed_stop(node->feed);
    store_close(node->store);
    node_end_waits(node, TIME_NEVER);
    while (!list_is_empty(&node->steppers)) {
        struct caller *caller = CONTAINER_OF(list_shift(&node->steppers), struct caller, link);
        caller->done(caller, ERR_UNAVAILABLE, NULL, "the server is stopping");
    }
    stopwatch_close(&node->figures.stopwatch);
    uv_close((uv_handle_t *)&node->after_io, NULL);
    uv_close((uv_handle_t *)&node->hurry, NULL);
    uv_close((uv_handle_t *)&node->alarm, NULL);
    uv_close((uv_handle_t *)&node->sweep, NULL);
}

void node_free(struct node *node)
{
    free(node->overload);
    feed_free(node->feed);
    store_free(node->store);
    dispatch_free(node->dispatch);
    supply_free(node->supply);
    speeds_free(node->speeds);
    osrm_free(node->osrm);
    surge_log_free(node->surge);
    suspensions_free(node->suspensions);
    node_free_hints(node);
    free(node->round_etas.items);
    watches_fini(&node->trip_watches);
    watches_fini(&node->driver_watches);
    actions_fini(&node->actions);
    timers_fini(&node->waiters);
    stopwatch_fini(&node->figures.stopwatch);
    free(node->sightings);
    node_free_pings(node);
    free(node->inquiries.items);
    free(node->candidates.items);
    arena_fini(&node->candidate_names);
    arena_fini(&node->news);
    free(node->legs.items);
    free(node->etas.items);
    free(node->ranked.items);
    buf_fini(&node->json);
    buf_fini(&node->message);
    buf_fini(&node->answer);
    free(node);
}

const struct node_options *node_options(const struct node *node)
{
    return &node->options;
}

struct cluster *node_cluster(struct node *node)
{
    return node->cluster;
}

struct events *node_events(struct node *node)
{
    return feed_events(node->feed);
}

struct watches *node_trip_watches(struct node *node)
{
    return &node->trip_watches;
}
