/* A node: supply, dispatch and the store, joined on one event loop. Each operation is here once,
 * for every protocol. All of it is for the loop's thread. */
#pragma once

#include "dispatch/dispatch.h"
#include "feed/feed.h"
#include "node/watch.h"
#include "supply/supply.h"

struct node_options {
    struct store_options store;
    struct supply_options supply;
    struct dispatch_options dispatch;
    struct eta_model eta;
    struct triggers *triggers;

    /* Once: the open trips are back, or `detail` says why they cannot be. */
    void (*ready)(void *context, enum err err, const char *detail);
    void *context;
};

/* Borrows what the options point to. */
struct node;
enum err node_open(uv_loop_t *loop, const struct node_options *options, struct node **out,
                   struct diag *diag);

/* Answers every caller and closes the store. Until it is freed, after the loop has run on, the
 * node takes only node_leave() and watch_stop(). */
void node_close(struct node *node);
void node_free(struct node *node);

const struct node_options *node_options(const struct node *node);

/* What is wrong, or NULL. A node with one shard down still serves the rest. */
const char *node_trouble(const struct node *node, bool *is_serving);

struct events *node_events(struct node *node);

/* Who is told of each new status of a trip, by the trip's id and by its driver's. */
struct watches *node_trip_watches(struct node *node);
struct watches *node_driver_watches(struct node *node);

/* Drivers. What these return is valid until the next call to the node. */

void node_ping(struct node *node, const struct ping *pings, size_t count,
               void (*refused)(void *context, size_t index, enum err err, const char *reason),
               void *context);
enum err node_ping_one(struct node *node, const struct ping *ping, struct diag *diag);
void node_leave(struct node *node, struct slice driver);

enum { SEARCH_RESULTS_MAX = 10000 };

/* `limit` is at most one more than SEARCH_RESULTS_MAX. */
size_t node_search(struct node *node, const struct search *search, size_t limit,
                   const struct sighting **out);

bool node_find_driver(struct node *node, struct slice driver, struct sighting *out);

/* The next stretch of supply_walk(). */
size_t node_walk_drivers(struct node *node, uint64_t *cursor, size_t limit,
                         const struct sighting **out);

/* The driver's live offer or trip, or NULL. */
const struct trip *node_trip_of(struct node *node, struct slice driver);

struct ranked {
    const struct sighting *driver;
    uint32_t eta_ms;
};

/* The available drivers who would reach the pickup soonest, soonest first. */
size_t node_rank(struct node *node, const struct wanted *wanted, const struct ranked **out);

/* Trips. */

/* Whoever waits for a trip. `done` is called exactly once, perhaps before the call returns. */
struct caller {
    void (*done)(struct caller *caller, enum err err, const struct trip *trip, const char *detail);
    struct list link;
};

enum { IDEMPOTENCY_KEY_MAX = 255, BOOKING_WAIT_MAX_MS = 120000 };

struct booking {
    struct trip_request request; /* Without its time, which the node sets. */
    struct slice key;            /* For idempotency, or empty. */
    int64_t wait_ms;             /* How long to hold the answer while the trip is REQUESTED. */
};

/* These copy what they keep of their arguments, but `caller`. */
void node_book(struct node *node, const struct booking *booking, struct caller *caller);
void node_step(struct node *node, struct trip_id trip, const struct trip_step *step,
               struct caller *caller);
void node_get_trip(struct node *node, struct trip_id trip, struct caller *caller);

/* The status cells of a trip, oldest first. */
struct historian {
    void (*done)(struct historian *historian, enum err err, struct cells cells, const char *detail);
};
void node_get_history(struct node *node, struct trip_id trip, struct historian *historian);
