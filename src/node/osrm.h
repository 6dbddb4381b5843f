/* Driving times from an OSRM server, in place of the built-in ones wherever they come in time. */
#pragma once

#include <uv.h>

#include "match/osrm_table.h"

struct osrm_options {
    const char *url; /* NULL for none. */
    int64_t timeout_ms;
};

struct osrm_query {
    struct osrm_legs legs; /* With the built-in estimates, which stay where OSRM gives none. */

    /* Once, within the time-out; perhaps before osrm_ask() returns. */
    void (*done)(struct osrm_query *query);

    /* The client's own. */
    uint64_t deadline_ms;
    size_t calls, splits;
};

/* Never words the URL, which may hold a secret. */
enum err osrm_check_url(const char *url, struct diag *diag);

/* Borrows the URL. */
struct osrm *osrm_new(uv_loop_t *loop, const struct osrm_options *options);

/* Borrows the query and its legs until `done`. */
void osrm_ask(struct osrm *osrm, struct osrm_query *query);

/* Ends every query, and from then on ends each at once. Free it once the loop has run on. */
void osrm_close(struct osrm *osrm);
void osrm_free(struct osrm *osrm);
