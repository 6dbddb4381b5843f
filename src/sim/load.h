/* `hailer load`: plays drivers and riders against a running server, and says how it went. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Text that has no default is NULL or empty when not given. load_run() checks the ranges. */
struct load_options {
    /* --url http://127.0.0.1:8080: the server to drive */
    const char *url;
    /* --trips: a CSV file of trips or GPS traces to replay, instead of generated cities */
    const char *trips;
    /* --columns: the file's own column names, as in pickup_time=Begin,pickup_lat=Y1 */
    const char *columns;
    /* --date-order: dmy or mdy, for a file whose dates could be read either way */
    const char *date_order;
    /* --inspect false: only read the file and print what it holds; needs no server */
    bool inspect;
    /* --drivers 1000: the size of the fleet */
    int64_t drivers;
    /* --speedup 60: how many times faster than life the file is replayed and trips are driven */
    double speedup;
    /* --cities 1: how many cities to generate */
    int64_t cities;
    /* --rate 10: ride requests a second in generated cities; 0 sends only pings */
    double rate;
    /* --duration 30s: how long riders keep coming in generated cities */
    int64_t duration_ms;
    /* --ping-interval 4s: the time between a driver's pings */
    int64_t ping_interval_ms;
    /* --patience 330s: how long to wait for trips that make no progress */
    int64_t patience_ms;
    /* --seed 1: picks the cities, the riders and where drivers start */
    int64_t seed;
    /* --json false: print the summary as one JSON object */
    bool json;
};

/* Runs to the end on a loop of its own. Progress goes to standard error and the summary to
 * standard output. ERR_INVALID means a wrong option or an unreadable file; any other error, that
 * the server could not be reached or that a trip was left unfinished. */
enum err load_run(const struct load_options *options, struct diag *diag);
