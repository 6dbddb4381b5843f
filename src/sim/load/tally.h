/* What a run has counted and timed. */
#pragma once

#include "base/error.h"
#include "base/slice.h"
#include "base/histogram.h"

enum count {
    COUNT_PINGS,         /* Accepted. */
    COUNT_PINGS_REFUSED, /* By the ping rules. */
    COUNT_PINGS_LOST,    /* In a batch that failed, or was never sent. */
    COUNT_REQUESTS,      /* Sent, once each however often retried. */
    COUNT_BOOKED,
    COUNT_OFFERED, /* Trips, not offers. */
    COUNT_STEPS,
    COUNT_BILLED,
    COUNT_UNFULFILLED,
    COUNT_CANCELLED,
    COUNT_TURNED_AWAY, /* Riders who gave up, with no trip, because the server shed them. */
    COUNT_SEARCHES,    /* Answered. */
    COUNT_SHED_SEARCHES,
    COUNT_SHED_BOOKINGS, /* Each try counts. */
    COUNT_SHED_STEPS,
    COUNT_KINDS,
};

/* Each runs from when the thing was due, not from when it was sent. */
enum latency {
    LATENCY_PING_BATCH,
    LATENCY_BOOKING,
    LATENCY_OFFER,
    LATENCY_STEP,
    LATENCY_SEARCH,
    LATENCY_KINDS
};

enum { TALLY_ERRORS_MAX = 32 };

/* Zeroed, it is empty. */
struct tally {
    int64_t counts[COUNT_KINDS];
    struct histogram latencies[LATENCY_KINDS];
    size_t error_kinds;
    struct tally_error {
        int64_t count;
        const char *what;
        int status;
        struct diag example; /* The first one's words. */
    } errors[TALLY_ERRORS_MAX];
};

/* Counts an error with those of the same `what` (a literal) and `status` (0 if none), and the same
 * `words` but for numbers and ids. The last kind that fits takes all that do not. */
void tally_error(struct tally *tally, const char *what, int status, struct slice words);

/* Requests that have neither been turned away, nor ended BILLED, UNFULFILLED or CANCELLED. */
int64_t tally_unfinished(const struct tally *tally);
