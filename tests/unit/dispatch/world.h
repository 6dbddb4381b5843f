/* Several dispatchers over one model store, on virtual time.
 *
 * Each append or read is carried out, and then answered, only when a test says so. After every
 * commit the world checks the rules of claims against all that is stored. */
#pragma once

#include <inttypes.h>

#include "base/rng.h"
#include "dispatch/dispatch.h"
#include "test.h"

enum { NODES = 5, DRIVERS_MAX = 160, TRIPS_MAX = 160 };
enum { OFFER_MS = 10000, SEARCH_MS = 300000, SILENT_MS = 120000 };

#define CHECK(world, condition)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("seed %" PRIu64 ": %s", (world)->seed, #condition);                           \
    } while (0)

struct operation {
    int node; /* -1 once its node has crashed: it may still commit, but nobody hears. */
    struct action action;
    bool is_done;
    struct input result;
};

struct world_node {
    struct world *world;
    int64_t skew_ms; /* Of its clock. It outlasts a crash. */
    struct dispatch *dispatch;
    struct actions actions;
    size_t followed; /* Cells of the feed. */
    bool is_held[DRIVERS_MAX];
    uint32_t notes[DRIVERS_MAX];
    unsigned reads, rounds;
};

/* A status cell, in short. */
struct stored_step {
    size_t trip;
    uint32_t ref;
    enum trip_event event;
    struct slice driver;
};

struct answer {
    bool is_given;
    enum err err;
    enum trip_state state;
};

/* Puts the dispatchers on a ring. Any member may be zero. */
struct world_ring {
    int64_t offer_ms, search_ms, silent_ms;
    bool (*owns)(struct world *world, int node, struct point pickup);
    /* In place of the model's supply, carries out ACTION_FIND, and hears of holds and releases. */
    void (*supply)(struct world *world, int node, const struct action *action);
    void *context;
};

struct world {
    struct world_ring ring;
    uint64_t seed;
    int64_t now_ms;
    struct arena arena;
    VEC(struct cell) cells;
    VEC(struct stored_step) steps;
    VEC(struct operation) operations;
    struct world_node nodes[NODES];

    /* Drivers are "d0", "d1"... and places are metres north of one point. */
    size_t driver_count, trip_count;
    double driver_at_m[DRIVERS_MAX];
    struct trip trips[TRIPS_MAX]; /* As stored. */
    struct {
        uint64_t ref;
        size_t trip;
        uint32_t status_ref;
    } claims[DRIVERS_MAX]; /* The latest, as stored. */
};

struct world *world_new(uint64_t seed);
struct world *world_new_on_ring(uint64_t seed, struct world_ring ring);
void world_free(struct world *world);

struct point world_place(double at_m);
int64_t world_clock_ms(const struct world *world, int node);

size_t world_driver_number(struct slice name);
struct slice world_driver_name(struct world *world, size_t driver);
void world_add_driver(struct world *world, double at_m);

/* Stores a new trip, tells `node` of it, and returns its number. */
size_t world_book(struct world *world, int node, double at_m);

/* Tells `node` of a trip as it is stored now. */
void world_show(struct world *world, int node, size_t trip);

/* `driver` is -1 for nobody. */
void world_step(struct world *world, int node, size_t trip, enum trip_event event, int driver,
                struct answer *answer);

void world_tell(struct world *world, int node, const struct input *input);
void world_tick(struct world *world, int node);

/* Gives the node its next cell of the feed. False if there is none. */
bool world_follow(struct world *world, int node);

/* The node starts again with no memory. */
void world_crash(struct world *world, int node);

/* Carries the operation out if it is not done, or else answers it. */
void world_advance(struct world *world, size_t index);

/* Answers that the outcome is unknown. An append that is not done may still commit. */
void world_fail(struct world *world, size_t index);

/* Runs one node alone for `ms`, or until it is about to append to `column`, if that is not NULL.
 * It does not follow the feed. */
void world_run(struct world *world, int node, int64_t ms, const char *column);

/* The events of a trip's status cells, as in "booked offered:d0 declined:d0". */
const char *world_story(struct world *world, size_t trip);
