/* Follows the server's stream of trip events, and resumes it after a break. */
#pragma once

#include "geo/point.h"
#include "sim/load/run.h"

enum trip_news { NEWS_OFFERED, NEWS_BILLED, NEWS_UNFULFILLED, NEWS_CANCELLED, NEWS_KINDS };

/* Borrowed, until the handler returns. An event may come twice. */
struct trip_notice {
    enum trip_news news;
    struct slice trip, rider;
    uint64_t ref_key;
    /* For an offer. The drop-off is the pickup if the rider named none. */
    struct slice driver;
    struct point pickup, dropoff;
};

typedef void watcher_handler(void *context, const struct trip_notice *event);

struct watcher *watcher_new(struct run *run, watcher_handler *handle, void *context);
void watcher_free(struct watcher *watcher);

/* Dials when it is time to. Fails if the first attempt did, or if the stream cannot be resumed. */
enum err watcher_tick(struct watcher *watcher, int64_t now_us, struct diag *diag);

/* Whether the stream has been open, so that no later event is missed. */
bool watcher_has_begun(const struct watcher *watcher);
