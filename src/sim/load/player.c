#include "sim/load/player.h"

#include "base/progress.h"
#include "sim/load/fleet.h"
#include "sim/load/crowd.h"
#include "sim/load/searcher.h"

enum {
    /* What falls due waits for the next tick, and the wait counts as latency. A shorter tick
     * makes smaller batches and more system calls. */
    TICK_MS = 2,
    SETTLE_US = 100000, /* Between the last driver's first ping and the first rider. */
    SILENCE_MAX_MS = 30000,
    PROGRESS_US = 1000000,
};

enum phase { CONNECTING, WARMING_UP, LOADING, DRAINING };

struct player {
    struct run run;
    const struct script *script;
    struct watcher *watcher;
    struct pinger *pinger;
    struct poster *bookings, *steps; /* Apart, as riders' phones and drivers' are. */
    struct fleet *fleet;             /* NULL for traces. */
    struct crowd *crowd;             /* Likewise. */
    struct searcher *searcher;       /* Likewise. */
    size_t fixes_sent;

    enum phase phase;
    int64_t load_start_us;
    struct window window, progress;

    uv_timer_t ticker;
    uv_signal_t interrupt, terminate;
    enum err err;
    struct diag *diag;
    struct outcome *outcome;
};

/* Drivers serve other people's trips as well, which clears those that an earlier run left. They
 * take no more once our own are over, or a busy server would keep the run alive for ever. */
static void on_event(void *context, const struct trip_notice *event)
{
    struct player *player = context;
    if (player->crowd == NULL || player->phase == CONNECTING)
        return;
    const struct ride *ride = crowd_hear(player->crowd, event);
    if (event->news == NEWS_OFFERED &&
        (ride != NULL || player->phase != DRAINING || !crowd_is_done(player->crowd)))
        fleet_offer(player->fleet, event, ride);
}

static void send_fixes(struct player *player, int64_t now_us)
{
    const struct trip_file *traces = player->script->traces;
    for (; player->fixes_sent < traces->fixes.len; player->fixes_sent++) {
        const struct trace_fix *fix = &traces->fixes.items[player->fixes_sent];
        int64_t due_us = run_sped_up_us(&player->run, fix->at_ms);
        run_note_progress(&player->run, due_us);
        if (due_us > now_us)
            return;
        pinger_add(player->pinger, fix->trace, (struct fix){fix->at, -1, -1}, due_us / 1000,
                   due_us);
    }
}

static int64_t load_end_us(const struct player *player)
{
    return player->load_start_us + player->script->duration_us;
}

static bool has_sent_all(const struct player *player, int64_t now_us)
{
    if (player->crowd == NULL)
        return player->fixes_sent == player->script->traces->fixes.len &&
               pinger_is_idle(player->pinger);
    return now_us >= load_end_us(player) && crowd_has_booked(player->crowd);
}

static bool are_trips_over(const struct player *player)
{
    return player->phase == DRAINING && (player->crowd == NULL || (crowd_is_done(player->crowd) &&
                                                                   fleet_is_idle(player->fleet)));
}

static void send_what_is_due(struct player *player, int64_t now_us)
{
    if (player->crowd == NULL) {
        send_fixes(player, now_us);
    } else {
        fleet_tick(player->fleet, now_us);
        crowd_tick(player->crowd, now_us);
        poster_tick(player->bookings, now_us);
        poster_tick(player->steps, now_us);
        searcher_tick(player->searcher, MIN(now_us, load_end_us(player)));
    }
    pinger_flush(player->pinger);
}

static void advance_phase(struct player *player, int64_t now_us)
{
    if (player->phase == WARMING_UP && now_us >= player->load_start_us) {
        player->window.from = snapshot_take(&player->run.tally, now_us);
        player->phase = LOADING;
    } else if (player->phase == LOADING && has_sent_all(player, now_us)) {
        player->window.to = snapshot_take(&player->run.tally, now_us);
        player->phase = DRAINING;
    }
}

static void show_progress(struct player *player, int64_t now_us)
{
    struct window *progress = &player->progress;
    if (now_us - progress->to.at_us < PROGRESS_US)
        return;
    *progress = (struct window){progress->to, snapshot_take(&player->run.tally, now_us)};

    struct buf line = {0};
    summary_progress(&player->run.tally, progress, &line);
    if (player->phase == DRAINING)
        buf_put(&line, SLICE("  (finishing)"));
    progress_show(0, 0, "%.*s", SLICE_ARG(line));
    buf_fini(&line);
}

static enum err check_patience(const struct player *player, int64_t now_us)
{
    const struct run *run = &player->run;
    int64_t patience_ms = run->options->patience_ms;
    int64_t silence_ms = MIN(patience_ms, SILENCE_MAX_MS);
    int64_t since_us = player->phase == CONNECTING ? 0 : pinger_unanswered_since_us(player->pinger);
    if (now_us - silence_ms * 1000 > since_us)
        return FAIL(player->diag, ERR_UNAVAILABLE, "%s has not answered for %g s",
                    run->endpoint.authority, (double)silence_ms / 1000);
    if (now_us - patience_ms * 1000 > run->busy_until_us && !are_trips_over(player))
        return FAIL(player->diag, ERR_UNAVAILABLE,
                    "no trip has made progress for %g s; --patience waits longer",
                    (double)patience_ms / 1000);
    return OK;
}

static void stop(struct player *player, enum err err)
{
    struct run *run = &player->run;
    int64_t now_us = run_now_us(run);
    if (player->phase != DRAINING)
        player->window.to = snapshot_take(&run->tally, now_us);
    progress_clear();
    player->err = err;
    /* Now, since the calls that are about to be cancelled are no fault of the server's. */
    *player->outcome =
        (struct outcome){player->phase != CONNECTING, run->tally, player->window, now_us};

    watcher_free(player->watcher);
    pinger_free(player->pinger);
    poster_free(player->bookings);
    poster_free(player->steps);
    if (player->crowd != NULL) {
        crowd_free(player->crowd);
        fleet_free(player->fleet);
        searcher_free(player->searcher);
    }
    stream_hub_release(run->hub);
    uv_close((uv_handle_t *)&player->ticker, NULL);
    uv_close((uv_handle_t *)&player->interrupt, NULL);
    uv_close((uv_handle_t *)&player->terminate, NULL);
}

/* Nothing is sent before the event stream is open, or the first offers would be missed. */
static void begin(struct player *player)
{
    struct run *run = &player->run;
    const struct script *script = player->script;
    run_start_clock(run);
    if (script->city != NULL) {
        player->fleet = fleet_new(run, script->city, player->pinger, player->steps);
        player->load_start_us = fleet_online_us(player->fleet) + SETTLE_US;
        player->crowd = crowd_new(run, player->bookings, script->demand, player->load_start_us);
        player->searcher = searcher_new(run, script->demand, player->load_start_us);
    }
    run_note_progress(run, load_end_us(player));
    player->window.from = snapshot_take(&run->tally, 0);
    player->phase = WARMING_UP;
}

static void on_tick(uv_timer_t *ticker)
{
    struct player *player = ticker->data;
    if (player->script->is_called_off != NULL && *player->script->is_called_off) {
        stop(player, OK);
        return;
    }
    if (player->phase == CONNECTING && watcher_has_begun(player->watcher))
        begin(player);
    run_follow_wall_clock(&player->run);

    int64_t now_us = run_now_us(&player->run);
    enum err err = watcher_tick(player->watcher, now_us, player->diag);
    if (err == OK)
        err = check_patience(player, now_us);
    if (err != OK || (are_trips_over(player) && pinger_is_idle(player->pinger))) {
        stop(player, err);
    } else if (player->phase != CONNECTING) {
        advance_phase(player, now_us);
        if (!are_trips_over(player))
            send_what_is_due(player, now_us);
        show_progress(player, now_us);
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct player *player = handle->data;
    stop(player, FAIL(player->diag, ERR_UNAVAILABLE, "interrupted"));
}

static void catch_signal(struct player *player, uv_signal_t *handle, int number)
{
    uv_signal_init(player->ticker.loop, handle);
    handle->data = player;
    if (player->script->is_called_off == NULL)
        uv_signal_start(handle, on_signal, number);
}

enum err player_play(const struct load_options *options, const struct endpoint *endpoint,
                     const struct script *script, struct outcome *out, struct diag *diag)
{
    uv_loop_t loop;
    int status = uv_loop_init(&loop);
    if (status < 0)
        return FAIL(diag, ERR_UNAVAILABLE, "no event loop: %s", uv_strerror(status));

    struct player *player = NEW(struct player);
    run_init(&player->run, options, endpoint, stream_hub_new(&loop));
    player->script = script;
    player->outcome = out;
    player->diag = diag;
    player->watcher = watcher_new(&player->run, on_event, player);
    player->pinger = pinger_new(&player->run);
    player->bookings = poster_new(&player->run, COUNT_SHED_BOOKINGS);
    player->steps = poster_new(&player->run, COUNT_SHED_STEPS);

    uv_timer_init(&loop, &player->ticker);
    player->ticker.data = player;
    uv_timer_start(&player->ticker, on_tick, 0, TICK_MS);
    catch_signal(player, &player->interrupt, SIGINT);
    catch_signal(player, &player->terminate, SIGTERM);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);

    enum err err = player->err;
    free(player);
    return err;
}
