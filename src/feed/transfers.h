/* Runs libcurl's transfers on the event loop. */
#pragma once

#include <curl/curl.h>
#include <uv.h>

#include "base/list.h"

/* Embedded in its owner, who makes the handle, and cleans it up in or after `done`. */
struct transfer {
    CURL *easy;
    void (*done)(struct transfer *transfer, CURLcode code);
    struct list link;
};

/* The code of a transfer that transfers_close() has ended. */
#define TRANSFER_STOPPED CURLE_ABORTED_BY_CALLBACK

struct transfers {
    CURLM *multi;
    uv_timer_t timer;
    struct list running;
};

void transfers_init(struct transfers *transfers, uv_loop_t *loop);

/* `done` is called later. */
void transfers_start(struct transfers *transfers, struct transfer *transfer);

/* Ends what is under way. Its memory may go once the loop has run on. */
void transfers_close(struct transfers *transfers);
