/* `hailer sim`: runs a trial for each fleet and policy, and says how they went. */
#pragma once

#include "sim/trial.h"

/* The settings table describes each of these, and holds it to its range. */
struct study_options {
    const char *policy, *fleets, *report;
    bool compare;
    double accept_share, follow_share;
    int64_t max_eta_ms, target_wait_ms;
    int64_t offer_timeout_ms, search_timeout_ms;
    struct balance_options balance;
    int64_t seed;
    bool json;

    const char *trips; /* NULL or empty for a generated city. */
    struct trip_file_hints hints;
    double rate;
    int64_t duration_ms;
};

/* Prints to standard output. ERR_INVALID means a wrong option or an unreadable file. */
enum err study_run(const struct study_options *options, struct diag *diag);
