/* `hailer load`: plays drivers and riders against a running server, and says how it went. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "sim/trip_file.h"

/* The settings table describes each of these, and holds it to its range. */
struct load_options {
    const char *url, *ca_file;
    int64_t drivers;
    double speedup;
    double searches; /* A second, by the wall clock. */
    int64_t ping_interval_ms, patience_ms;
    int64_t seed;
    bool json;
    const char *token; /* Or NULL. */

    /* For a file. Text that was not given is NULL or empty. */
    const char *trips;
    struct trip_file_hints hints;
    bool inspect;

    /* For generated cities. The rate is requests a second, by the wall clock. */
    int64_t cities;
    double rate;
    int64_t duration_ms;
};

/* Runs to the end on a loop of its own. Progress goes to standard error and the summary to
 * standard output. ERR_INVALID means a wrong option or an unreadable file; any other error, that
 * the server could not be reached or that a trip was left unfinished. */
enum err load_run(const struct load_options *options, struct diag *diag);
