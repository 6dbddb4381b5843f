#include "sim/load.h"

#include <inttypes.h>
#include <stdio.h>

#include "sim/load/player.h"
#include "sim/trip_report.h"

/* 40 m between pings at the usual interval. */
static const double cruise_mps = 10;

/* Either `file` or `outcome` may be NULL. */
static void report(FILE *stream, bool as_json, const struct trip_file *file,
                   const struct outcome *outcome)
{
    struct buf out = {0};
    if (as_json)
        buf_put_char(&out, '{');
    if (file != NULL)
        (as_json ? trip_report_json : trip_report_text)(file, &out);
    if (outcome != NULL)
        (as_json ? summary_json : summary_text)(&outcome->tally, &outcome->window,
                                                outcome->elapsed_us, &out);
    if (as_json)
        buf_put(&out, SLICE("}\n"));
    fwrite(out.data, 1, out.len, stream);
    fflush(stream);
    buf_fini(&out);
}

/* `file` is NULL for generated cities. */
static struct script write_script(const struct load_options *options, const struct trip_file *file)
{
    struct script script = {0};
    if (file != NULL && file->traces > 0) {
        script.traces = file;
        return script;
    }
    if (file != NULL) {
        script.demand = demand_replay(file);
    } else {
        /* The rate and the duration are by the wall clock; the cities' own runs faster. */
        script.duration_us = options->duration_ms * 1000;
        script.demand = demand_generate(&(struct demand_plan){
            .cities = (uint32_t)options->cities,
            .drivers = (uint32_t)options->drivers,
            .rides_per_s = options->rate / options->speedup,
            .duration_ms = (int64_t)((double)options->duration_ms * options->speedup),
            .seed = (uint64_t)options->seed,
        });
    }
    struct city_options city = {(uint32_t)options->drivers, options->speedup, cruise_mps,
                                (uint64_t)options->seed};
    script.city = city_new(&city, script.demand);
    return script;
}

static enum err play(const struct load_options *options, const struct trip_file *file,
                     struct diag *diag)
{
    struct endpoint endpoint;
    TRY(endpoint_check_token(options->token, diag));
    TRY(endpoint_init(&endpoint, options->url, options->ca_file, diag));
    endpoint_authorize(&endpoint, options->token);
    struct script script = write_script(options, file);
    struct outcome *outcome = NEW(struct outcome);

    enum err err = player_play(options, &endpoint, &script, outcome, diag);
    if (outcome->has_begun)
        report(stdout, options->json, file, outcome);
    if (err == OK && tally_unfinished(&outcome->tally) > 0)
        err = FAIL(diag, ERR_UNAVAILABLE, "the server refused %" PRId64 " of the bookings",
                   tally_unfinished(&outcome->tally));

    free(outcome);
    endpoint_fini(&endpoint);
    if (script.city != NULL) {
        city_free(script.city);
        demand_free(script.demand);
    }
    return err;
}

static enum err replay(const struct load_options *options, struct diag *diag)
{
    struct trip_file file;
    TRY(trip_file_read(options->trips, options->hints, &file, diag));

    enum err err = OK;
    if (file.rides.len + file.traces == 0) {
        report(stderr, false, &file, NULL);
        err = FAIL(diag, ERR_INVALID, "%s: no usable rows", options->trips);
    } else if (options->inspect) {
        report(stdout, options->json, &file, NULL);
    } else {
        err = play(options, &file, diag);
    }
    trip_file_fini(&file);
    return err;
}

enum err load_run(const struct load_options *options, struct diag *diag)
{
    if (options->trips != NULL && options->trips[0] != '\0')
        return replay(options, diag);
    if (options->inspect)
        return FAIL(diag, ERR_INVALID, "--inspect needs a file: give --trips FILE.csv");
    return play(options, NULL, diag);
}
