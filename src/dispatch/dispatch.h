/* Dispatch, as a step function: given the time and an input, it returns actions.
 *
 * It touches no socket, clock or store. Whoever runs it carries out the actions in order, and
 * brings their results back as inputs, at once or later. What it holds in memory is only ever what
 * the store has confirmed, and it may be stale: every change is an append that can lose. So any
 * number of dispatchers may work on the same trips and drivers, and crash at any point. */
#pragma once

#include "base/timers.h"
#include "match/balance.h"
#include "match/eta.h"
#include "trip/step.h"

enum { STANDBY_MS = 3000 };

struct dispatch_options {
    int64_t offer_timeout_ms;
    int64_t search_timeout_ms;
    int64_t silent_driver_timeout_ms;
    uint64_t seed;
    bool has_rivals; /* Other dispatchers may share the store. */

    /* On a ring: whether we match the trips that start here, and hear their drivers. We step in
     * for the owner of any other only when it is STANDBY_MS late. If NULL, all trips are ours. */
    bool (*owns)(void *context, struct point pickup);
    void *context;

    /* Hears from dispatch of each request and each driver taken, and feeds the score. Or NULL. */
    struct balance *balance;
    bool is_nearest_first; /* The baseline: the oldest request takes the nearest driver. */
};

/* Names an append or a read. It comes back with the result, exactly once. */
struct dispatch_task;

/* A search for one rider: the nearest `limit` available drivers who might make it in time. */
struct wanted {
    struct point pickup;
    struct slice category;
    uint32_t max_eta_ms;
    uint32_t limit;
};

struct candidate {
    struct slice driver;
    uint32_t rider;        /* The index of the search that found this driver. */
    uint32_t closed_claim; /* From the last ACTION_RELEASE, or 0 if that is forgotten. */
    struct eta_leg leg;
};

/* A driver chosen for a trip, by a round or by a service. */
struct assignee {
    struct slice driver;
    struct point at;
    uint32_t closed_claim;
    uint32_t eta_ms;
};

enum input_kind {
    INPUT_TICK, /* Time has passed. */
    INPUT_STOP, /* The process is about to end: store what only memory has. */
    INPUT_OWNERS_CHANGED,
    INPUT_TRIP,       /* A trip as stored: just booked, or open at start-up. */
    INPUT_STATUS,     /* A status cell from the feed, whoever wrote it. */
    INPUT_STEP,       /* A caller's step. Always answered by one ACTION_REPLY. */
    INPUT_MOVED,      /* A held driver's fix. */
    INPUT_CANDIDATES, /* For ACTION_FIND, in the order of the searches. */
    INPUT_ETAS,       /* For ACTION_ESTIMATE. */
    INPUT_RESULT,     /* For an append or a read. */
};

/* Borrowed for the length of the call. */
struct input {
    enum input_kind kind;
    union {
        const struct trip *trip;
        struct {
            struct trip_id trip;
            const struct trip_status *status;
        } status;
        struct {
            struct trip_id trip;
            struct trip_step step;
            struct assignee assignee; /* For `assign`; left empty unless the driver is available. */
            void *caller;
            bool is_route_only; /* No step: just store the route so far, for another's step. */
        } step;
        struct {
            struct slice driver;
            struct point at;
            int64_t at_ms;
        } moved;
        struct {
            const struct candidate *items;
            size_t count;
            bool is_partial; /* There may be drivers whom no search could see. */
        } candidates;
        const uint32_t *eta_ms;
        struct {
            struct dispatch_task *task;
            enum err err; /* Of an append: OK, ERR_CONFLICT if it lost, else unknown. */
            const struct trip *trip;
            struct cells cells;
        } result;
    };
};

enum action_kind {
    ACTION_FIND,
    ACTION_ESTIMATE,
    ACTION_APPEND,
    ACTION_READ_TRIP,  /* ERR_NOT_FOUND if there is none. */
    ACTION_READ_CELLS, /* A column from key.ref upward, or its latest cell if key.ref is 0. */
    ACTION_HOLD,       /* Keep this driver out of searches. */
    ACTION_RELEASE,
    ACTION_NOTIFY, /* A trip has a new, durable status. */
    ACTION_REPLY,
};

/* Valid until the actions are cleared. The lists of ACTION_FIND and ACTION_ESTIMATE last until
 * they are answered. */
struct action {
    enum action_kind kind;
    union {
        struct {
            const struct wanted *items;
            size_t count;
        } find;
        struct {
            const struct eta_leg *items;
            size_t count;
        } estimate;
        struct {
            struct dispatch_task *task;
            struct cell_key key;
            struct slice body;
            struct trip_id trip;
        } store;
        struct {
            struct slice id;
            uint32_t closed_claim;
        } driver;
        const struct trip *notify;
        struct {
            void *caller;
            enum err err;
            const struct trip *trip; /* If OK. */
            const char *detail;      /* If not; NULL when the store is to blame. */
        } reply;
    };
};

/* Zeroed, it is empty. Steps add to it, so results can be fed back while walking it by index. */
struct actions {
    VEC(struct action) list;
    struct arena arena;
};

void actions_clear(struct actions *actions);
void actions_fini(struct actions *actions);

struct dispatch *dispatch_new(const struct dispatch_options *options);
void dispatch_free(struct dispatch *dispatch);

/* Does a bounded amount of work. `now_ms` is epoch time; safety does not depend on it. */
void dispatch_step(struct dispatch *dispatch, int64_t now_ms, const struct input *input,
                   struct actions *out);

/* When INPUT_TICK is next wanted: perhaps already, perhaps TIME_NEVER. */
int64_t dispatch_due_ms(const struct dispatch *dispatch);

size_t dispatch_open_trips(const struct dispatch *dispatch);

/* How long the first in line has waited for a round. Riders who found nobody do not count. */
int64_t dispatch_backlog_ms(const struct dispatch *dispatch, int64_t now_ms);

/* These return NULL, or a trip that is valid until the next step. */
const struct trip *dispatch_find(const struct dispatch *dispatch, struct trip_id id);
const struct trip *dispatch_trip_of(const struct dispatch *dispatch, struct slice driver);

/* How many of the open trips are REQUESTED. */
size_t dispatch_waiting_riders(const struct dispatch *dispatch);

/* False unless the driver has a rider on board, and the drop-off is known. */
bool dispatch_dropoff_of(const struct dispatch *dispatch, struct slice driver, struct point *out);
