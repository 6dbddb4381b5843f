/* libcurl's transfers, run on the event loop. */
#pragma once

#include <curl/curl.h>
#include <uv.h>

#include "base/error.h"
#include "base/list.h"

/* Embedded in its owner. It must not move until `done` has run. */
struct transfer {
    CURL *easy; /* The owner may set more options, before the start. */

    /* Once, and later. OK if a whole reply came, whatever its status. Otherwise `detail` says why
     * not, and `err` is ERR_REFUSED, or ERR_UNAVAILABLE if the transfers were closed. */
    void (*done)(struct transfer *transfer, enum err err, long status, const char *detail);
    struct list link;
};

struct transfers *transfers_new(uv_loop_t *loop, long connections_per_host);

/* Ends what is under way. It frees itself as the loop runs on. */
void transfers_close(struct transfers *transfers);

/* A GET, until other options are set. Copies `url`. It must then be started. */
void transfer_init(struct transfer *transfer, const char *url, long timeout_ms);
void transfers_start(struct transfers *transfers, struct transfer *transfer);
