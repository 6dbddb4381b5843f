/* What dispatch keeps in memory, and the plain operations on it. Private to this folder. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "base/rng.h"
#include "dispatch/dispatch.h"
#include "trip/route.h"

struct dispatch_task {
    void (*finished)(struct dispatch *dispatch, struct dispatch_task *task,
                     const struct input *result);
};

/* Exists, and is held out of searches, for as long as a trip or an attempt uses it. */
struct driver {
    struct map_link link;
    struct open_trip *trip;
    int64_t heard_ms;
    struct point at;       /* If heard. */
    uint32_t closed_claim; /* Every claim up to this ref has been seen closed. */
    uint16_t users;
    bool is_heard; /* Whether this dispatcher has had a fix. */
    uint8_t id_len;
    char id[];
};

/* A caller's step that waits its turn. */
struct queued_step {
    struct queued_step *next;
    struct trip_step step;
    struct assignee assignee;
    char *text;
    void *caller;
    bool is_route_only;
    bool has_stored_route;
    bool has_read; /* The trip has been read since this step came. */
};

/* A trip does one thing at a time: an append, a read, or an attempt at an offer. */
struct open_trip {
    struct map_link link;
    struct trip trip; /* Until it is first read, status.ref is 0. */
    char *text;
    struct driver *driver; /* Bound to it. */
    struct queued_step *steps;
    struct route_piece route;

    struct trip_task *task;
    struct attempt *attempt;
    struct timer timer;

    struct list queue_link; /* On a queue of the rounds, while it wants a driver. */
    uint32_t queued_ms;     /* When it joined `fresh`: the low bits suffice. */
    uint32_t newest_ref;    /* The highest status known to exist. */
    uint8_t breadth;        /* How often rivals have taken all its candidates. */
    bool is_in_round;
    bool is_ours; /* On a ring: we own its pickup. */
    bool is_told; /* Of its booking, by our own node or ring. Else we may not see its drivers. */
    bool found_nobody;
    bool is_past; /* Nothing more will come of it, from the feed either. */
};

enum { ASKERS = 4096 };

/* A rider whose request was counted as demand. One who shares the slot takes it over. */
struct asker {
    uint64_t rider; /* A hash. */
    struct hex hex;
    int64_t at_ms;
};

struct dispatch {
    struct dispatch_options options;
    struct rng rng;
    struct map trips, drivers;
    struct timers trip_timers, attempt_timers;
    struct list attempts;
    size_t waiting_riders;

    /* Trips that want a driver. */
    struct list fresh;   /* Not yet searched for. */
    struct list resting; /* Found nobody. They wake together, and so are solved together. */
    struct list woken;
    int64_t wake_ms;
    struct round *round;
    bool is_stopping;

    struct asker askers[ASKERS];

    /* After the owners have changed, the trips are looked over a few at a time. */
    bool is_reviewing;
    size_t reviewed;

    /* For the length of one step. */
    int64_t now_ms;
    struct actions *out;
    struct buf body;
};

/* Whether it falls to us to match the trip and to time it out. */
static inline bool leads(const struct dispatch *dispatch, const struct open_trip *open)
{
    return open->is_ours || dispatch->options.owns == NULL;
}

void memory_init(struct dispatch *dispatch);

void memory_fini(struct dispatch *dispatch);

struct open_trip *open_trip_find(const struct dispatch *dispatch, struct trip_id id);

/* Finds the trip, or adds one of which nothing is known. */
struct open_trip *open_trip_get(struct dispatch *dispatch, struct trip_id id);

void open_trip_forget(struct dispatch *dispatch, struct open_trip *open);

/* Takes a newer state of the trip, and binds or frees its driver to match. */
void open_trip_update(struct dispatch *dispatch, struct open_trip *open, const struct trip *trip);

/* Looks up who owns the trip now. Returns whether that has changed. */
bool open_trip_review(struct dispatch *dispatch, struct open_trip *open);

/* Learns of a durable status. One that does not follow on leaves the trip to be read again. */
void open_trip_learn(struct dispatch *dispatch, struct open_trip *open,
                     const struct trip_status *status);

/* Answers the first waiting step: with the trip, or else with `detail`. */
void open_trip_reply(struct dispatch *dispatch, struct open_trip *open, enum err err,
                     const char *detail);

static inline struct slice driver_id(const struct driver *driver)
{
    return (struct slice){driver->id, driver->id_len};
}

struct driver *driver_find(const struct dispatch *dispatch, struct slice id);
struct driver *driver_hold(struct dispatch *dispatch, struct slice id);
void driver_release(struct dispatch *dispatch, struct driver *driver);

/* Adds an action for the caller to fill in at once. */
struct action *emit(struct dispatch *dispatch, enum action_kind kind);

/* Adds an ACTION_APPEND or ACTION_READ_CELLS, with its own copies of the row and the body. */
void emit_store(struct dispatch *dispatch, enum action_kind kind, struct dispatch_task *task,
                struct cell_key key, struct slice body);

/* The key of one of a trip's cells, valid for this step. */
struct cell_key trip_cell_key(struct dispatch *dispatch, struct trip_id id, struct slice column,
                              uint32_t ref);

/* A time between half of `ms` from now and all of it. */
int64_t jittered(struct dispatch *dispatch, uint32_t ms);
