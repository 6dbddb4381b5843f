/* hailer load, hailer sim */
#include "cli/commands.h"

enum err command_load(const struct settings *settings, struct diag *diag)
{
    return load_run(&settings->load, diag);
}

enum err command_sim(const struct settings *settings, struct diag *diag)
{
    struct study_options options = settings->sim;
    options.offer_timeout_ms = settings->offer_timeout_ms;
    options.search_timeout_ms = settings->search_timeout_ms;
    options.balance = settings->balance;
    options.trips = settings->load.trips;
    options.hints = settings->load.hints;
    options.seed = settings->load.seed;
    options.json = settings->load.json;
    return study_run(&options, diag);
}
