/* hailer trips */
#include <stdio.h>

#include "cli/commands.h"
#include "feed/finder.h"

struct outcome {
    uv_loop_t loop;
    enum err err;
    struct diag *diag;
};

static void on_found(void *context, enum err err, struct slice json, const char *detail)
{
    struct outcome *outcome = context;
    if (err == OK)
        printf("%.*s\n", SLICE_ARG(json));
    else
        outcome->err = FAIL(outcome->diag, err, "%s", detail);
    uv_stop(&outcome->loop);
}

static enum err search(const struct settings *settings, struct outcome *outcome)
{
    struct slice terms[TERM_COUNT];
    for (size_t i = 0; i < TERM_COUNT; i++)
        terms[i] = slice_of(settings->terms[i] != NULL ? settings->terms[i] : "");

    struct finder *finder;
    TRY(finder_new(&settings->opensearch, &settings->aws, &finder, outcome->diag));
    finder_start(finder, &outcome->loop);
    outcome->err = finder_search(finder, terms, on_found, outcome, outcome->diag);
    uv_run(&outcome->loop, UV_RUN_DEFAULT);
    finder_close(finder);
    uv_run(&outcome->loop, UV_RUN_DEFAULT);
    finder_free(finder);
    return outcome->err;
}

enum err command_trips_search(const struct settings *settings, struct diag *diag)
{
    struct outcome outcome = {.diag = diag};
    uv_loop_init(&outcome.loop);
    enum err err = search(settings, &outcome);
    uv_loop_close(&outcome.loop);
    return err;
}
