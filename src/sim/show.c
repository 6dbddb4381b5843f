#include "sim/show.h"

#include <stdio.h>

#include "base/log.h"
#include "sim/load/player.h"
#include "sim/trip_report.h"

enum {
    USUAL_FLEET = 1500,
    FLEET_MIN = 20,
    FLEET_MAX = 100000,
    /* The riders of these first minutes all book at once, so the city starts out busy. */
    HEAD_START_MS = 5 * 60 * 1000,
    USUAL_RIDE_MS = 10 * 60 * 1000,
    /* Cars glide best on a fix a second. A fleet too large to draw pings as real ones do. */
    BRISK_FLEET_MAX = 10000,
    BRISK_PING_MS = 1000,
    USUAL_PING_MS = 4000,
};

/* Round and dry, like a generated city, so that street tiles suit it. */
static const struct point paris = {488600000, 23420000};
static const double cruise_mps = 20;
static const int64_t for_ever_ms = INT64_C(10) * 365 * 86400 * 1000;

struct show {
    struct load_options options;
    struct trip_file file;
    struct script script;
    struct endpoint endpoint;
    atomic_bool is_called_off;
    bool has_started;
    uv_thread_t thread;
};

/* Twice the cars that the file's rides keep busy, on average. */
static int64_t fleet_for(const struct trip_file *file)
{
    int64_t busy_ms = 0;
    for (const struct ride *ride = file->rides.items; ride < file->rides.items + file->rides.len;
         ride++)
        busy_ms += ride->duration_ms > 0 ? ride->duration_ms : USUAL_RIDE_MS;
    int64_t span_ms = MAX(file->rides.items[file->rides.len - 1].at_ms, USUAL_RIDE_MS);
    return MIN(MAX(2 * busy_ms / span_ms, FLEET_MIN), FLEET_MAX);
}

static enum err cast_from_file(struct show *show, struct diag *diag)
{
    struct load_options *options = &show->options;
    TRY(trip_file_read(options->trips, options->hints, &show->file, diag));

    struct buf report = {0};
    trip_report_text(&show->file, &report);
    fwrite(report.data, 1, report.len, stderr);
    buf_fini(&report);

    if (show->file.traces > 0)
        trip_file_traces_to_rides(&show->file);
    if (show->file.rides.len == 0) {
        trip_file_fini(&show->file);
        return FAIL(diag, ERR_INVALID, "%s: no usable rows", options->trips);
    }
    if (options->drivers == 0)
        options->drivers = fleet_for(&show->file);
    show->script.demand = demand_replay(&show->file);
    return OK;
}

static void cast_at_random(struct show *show)
{
    struct load_options *options = &show->options;
    if (options->drivers == 0)
        options->drivers = USUAL_FLEET;
    show->script.demand = demand_generate(&(struct demand_plan){
        .cities = 1,
        .drivers = (uint32_t)options->drivers,
        .rides_per_s = options->rate / options->speedup,
        .duration_ms = TIME_NEVER,
        .seed = (uint64_t)options->seed,
    });
    demand_move(show->script.demand, paris);
}

enum err show_new(const struct show_options *options, const struct load_options *load,
                  struct show **out, struct diag *diag)
{
    struct show *show = NEW(struct show);
    show->options = *load;
    show->options.drivers = options->drivers;
    show->options.speedup = options->speedup;
    show->options.rate = options->rate;

    enum err err = OK;
    if (load->trips != NULL && load->trips[0] != '\0')
        err = cast_from_file(show, diag);
    else
        cast_at_random(show);
    if (err != OK) {
        free(show);
        return err;
    }

    uint32_t drivers = (uint32_t)show->options.drivers;
    struct city_options city = {drivers, options->speedup, cruise_mps, (uint64_t)load->seed};
    show->options.ping_interval_ms = drivers <= BRISK_FLEET_MAX ? BRISK_PING_MS : USUAL_PING_MS;
    demand_run_for_ever(show->script.demand, HEAD_START_MS);
    show->script.city = city_new(&city, show->script.demand);
    show->script.duration_us = for_ever_ms * 1000;
    show->script.is_called_off = &show->is_called_off;
    *out = show;
    return OK;
}

static void play(void *context)
{
    struct show *show = context;
    struct outcome *outcome = NEW(struct outcome);
    struct diag diag;
    if (player_play(&show->options, &show->endpoint, &show->script, outcome, &diag) != OK)
        LOG_ERROR("the simulated city has stopped: %s", diag.text);
    free(outcome);
}

enum err show_start(struct show *show, const char *address, struct diag *diag)
{
    char url[sizeof "http://" + ADDRESS_TEXT_SIZE];
    snprintf(url, sizeof url, "http://%s", address);
    TRY(endpoint_init(&show->endpoint, url, NULL, diag));
    int status = uv_thread_create(&show->thread, play, show);
    if (status < 0)
        return FAIL(diag, ERR_UNAVAILABLE, "no thread for the city: %s", uv_strerror(status));
    show->has_started = true;
    return OK;
}

void show_free(struct show *show)
{
    show->is_called_off = true;
    if (show->has_started)
        uv_thread_join(&show->thread);
    endpoint_fini(&show->endpoint);
    city_free(show->script.city);
    demand_free(show->script.demand);
    trip_file_fini(&show->file);
    free(show);
}
