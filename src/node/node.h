/* A node: supply, dispatch and the store, joined on one event loop, and perhaps one of a ring. Each
 * operation is here once, for every protocol. All of it is for the loop's thread.
 *
 * Wherever an operation takes a `done`, that is called exactly once, perhaps before the call
 * returns. What it is given is borrowed, and lasts until it returns or calls the node. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/redis_tier.h"
#include "dispatch/dispatch.h"
#include "feed/feed.h"
#include "match/balance.h"
#include "node/governor.h"
#include "node/osrm.h"
#include "node/watch.h"
#include "supply/supply.h"

struct node_options {
    struct store_options store;
    struct supply_options supply;
    struct dispatch_options dispatch;
    struct eta_model eta;
    struct osrm_options osrm;
    struct balance_options balance;
    const struct tariff *tariff;
    struct triggers *triggers;
    struct ring_options ring;
    struct redis_options redis; /* With no URL, there is no Redis. */
    int64_t overload_delay_ms;  /* The governors' limit. */
    int64_t open_trips_max;     /* 0 for no limit. */

    /* Once: the open trips are back and the ring is joined, or `detail` says why not. */
    void (*ready)(void *context, enum err err, const char *detail);
    /* Once, after node_drain(). */
    void (*drained)(void *context);
    void *context;
};

/* Borrows what the options point to. */
struct node;
enum err node_open(uv_loop_t *loop, const struct node_options *options, struct node **out,
                   struct diag *diag);

/* Hands our drivers and trips over to the rest of the ring, and to Redis, serving meanwhile. */
void node_drain(struct node *node);

/* Answers every caller and closes the store. Until it is freed, after the loop has run on, the
 * node takes only node_close_socket() and watch_stop(). */
void node_close(struct node *node);
void node_free(struct node *node);

const struct node_options *node_options(const struct node *node);

/* The first thing that is wrong. A node with one shard down still serves the rest. */
struct trouble {
    const char *cause;  /* NULL if nothing is. Fit for strangers. */
    const char *detail; /* May name hosts and accounts. */
    bool is_serving;
};
struct trouble node_trouble(const struct node *node);

/* See store_test(). */
void node_test_store(struct node *node);

void node_put_metrics(const struct node *node, struct metrics *out);

/* NULL without a ring. */
struct cluster *node_cluster(struct node *node);

struct events *node_events(struct node *node);

/* Who is told of each new status of a trip, by the trip's id. */
struct watches *node_trip_watches(struct node *node);

/* Overload. */

/* Ask before each call from outside. ERR_UNAVAILABLE sheds it. `diag` may be NULL. */
enum err node_admit(struct node *node, enum urgency urgency, struct diag *diag);

/* How often drivers should report now, and how often at ease. */
unsigned node_ping_seconds(const struct node *node);
unsigned node_usual_ping_seconds(const struct node *node);

/* Pings. A batch is begun, added to and ended, with no other call to the node between. */

struct refusal {
    uint32_t index; /* In the batch. */
    enum err err;
    const char *reason;
};

#define PING_LOST "the node that owns this place did not answer"

struct verdict {
    size_t count;                   /* Of pings. */
    const struct refusal *refusals; /* In their order. */
    size_t refused;
    bool is_lost; /* Some ping never reached its owner. Sending them all again does no harm. */
};

/* `done` gets a copy of the `size` bytes at `context`. */
struct ping_batch *node_begin_pings(struct node *node,
                                    void (*done)(void *context, const struct verdict *verdict),
                                    const void *context, size_t size);
void node_add_pings(struct ping_batch *batch, const struct ping *pings, size_t count);
void node_add_bad_ping(struct ping_batch *batch, const char *reason);
void node_end_pings(struct ping_batch *batch);

/* A driver's socket is told of that driver's trips. If it was the newest on any node, closing it
 * takes the driver off the map. */
void node_open_socket(struct node *node, struct watch *watch, struct slice driver);
void node_close_socket(struct node *node, struct watch *watch);
bool node_is_newest_socket(const struct node *node, const struct watch *watch);

/* Searches. */

enum { SEARCH_RESULTS_MAX = 10000 };

struct inquiry {
    struct search search;
    uint32_t limit;      /* At most one more than SEARCH_RESULTS_MAX. */
    struct slice driver; /* If not empty, the inquiry is for this driver, busy or not, anywhere. */
};

struct found {
    const struct sighting *drivers;
    size_t count;
    bool is_partial; /* Part of the ring did not answer, or has just lost its drivers. */
};

struct seeker {
    void (*done)(struct seeker *seeker, struct found found);
};

/* Calls `done` for each inquiry in turn, and only the last call may call the node. There must be at
 * least one. Copies them. */
void node_seek(struct node *node, const struct inquiry *inquiries, size_t count,
               struct seeker *seeker);

struct ranked {
    const struct sighting *driver;
    uint32_t eta_ms;
};

struct ranker {
    void (*done)(struct ranker *ranker, const struct ranked *ranked, size_t count, bool is_partial);

    struct seeker seeker; /* The rest is the node's. */
    struct node *node;
    struct wanted wanted;
};

/* The available drivers who would reach the pickup soonest by the built-in model, soonest first. */
void node_rank(struct node *node, const struct wanted *wanted, struct ranker *ranker);

struct listing {
    struct point low, high; /* A box whose low longitude is the higher spans the antimeridian. */
    uint32_t status;        /* DRIVER_STATUS_KEPT for any. */
    uint32_t room;          /* At most SEARCH_RESULTS_MAX. */
    uint64_t cursor;        /* 0 at the start, and again at the end. */
};

bool listing_covers(const struct listing *listing, struct point at);

struct lister {
    void (*done)(struct lister *lister, struct found found, uint64_t next_cursor);
};

/* A page of drivers, busy ones too. One whose filter finds little may be short. */
void node_list_drivers(struct node *node, const struct listing *listing, struct lister *lister);

/* The driver's live offer or trip, or NULL. Valid until the next call to the node. */
const struct trip *node_trip_of(struct node *node, struct slice driver);

/* A driver with an offer or a trip is busy, whatever the pings say. */
enum driver_status node_status_of(struct node *node, const struct sighting *driver);

/* False if the driver has no hint that still holds. */
bool node_hint_of(const struct node *node, struct slice driver, struct hint *out);
void hint_put_json(struct buf *out, struct slice driver, const struct hint *hint);

/* Trips. */

/* Whoever waits for a trip. A step that fails with ERR_CONFLICT is given the trip too. */
struct caller {
    void (*done)(struct caller *caller, enum err err, const struct trip *trip, const char *detail);
    struct list link;
};

enum { IDEMPOTENCY_KEY_MAX = 255, BOOKING_WAIT_MAX_MS = 120000 };

struct booking {
    struct trip_request request; /* The node sets its time, and its surge if that is 0. */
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
