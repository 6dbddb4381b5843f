/* A whole service on virtual time: each node runs the real membership, owners, supply and dispatch,
 * over the fake network of ring/network.h and the model store of dispatch/world.h.
 *
 * The world checks at each commit that no driver has two trips, and at each reply and notice that
 * it is durable. Calls between nodes are modelled: they get through at once, or not at all. */
#pragma once

#include "dispatch/world.h"
#include "ring/network.h"
#include "supply/supply.h"

enum { SIM_DRIVERS_MAX = 4, SIM_PING_MS = 2000, SIM_STEPS_MAX = 512 };
enum { SIM_OFFER_MS = 1500, SIM_SEARCH_MS = 6000, SIM_SILENT_MS = 5000 };

struct sim_node {
    struct supply *supply; /* NULL while it is down. */
    bool has_news;         /* From its membership. */
    bool is_cut_from_store;
    int64_t stalled_until; /* Its operations wait, neither done nor answered. */
    size_t owner_count;    /* 0 until it has joined. */
    uint64_t owner_ids[NODES];
    int owners[NODES];
};

struct sim {
    struct rng rng;
    struct world *world;
    struct network *network;
    int count;
    struct sim_node nodes[NODES];

    double border_m; /* All happens near here, where two areas meet. */
    struct point sides[2];
    int64_t ping_ms[SIM_DRIVERS_MAX];
    int heard_by[SIM_DRIVERS_MAX]; /* The node that has its latest ping, or -1. */

    /* In each step, the chances in 100 that the store and the feed get on, and that a call fails.
     */
    uint32_t store_percent, feed_percent, failure_percent;
    uint32_t stall_percent; /* That a node's way to the store stalls just after an append. */

    struct answer answers[SIM_STEPS_MAX];
    size_t answer_count;
    size_t exact_searches; /* Those that were compared with a scan. */
};

struct sim *sim_new(uint64_t seed, int nodes, size_t drivers);
void sim_free(struct sim *sim);

bool sim_chance(struct sim *sim, uint32_t percent);

/* Up, and not paused. */
bool sim_is_running(const struct sim *sim, int node);

/* A node that is running, or -1. */
int sim_pick_node(struct sim *sim);

void sim_kill(struct sim *sim, int node);
void sim_start(struct sim *sim, int node);

void sim_set_skew(struct sim *sim, int node, int64_t skew_ms);

/* Both do nothing if no node is running. */
void sim_book(struct sim *sim);
void sim_take_step(struct sim *sim, size_t trip, enum trip_event event, int driver);

/* Lets `ms` pass on the network, and then gives each part a turn. */
void sim_step(struct sim *sim, int64_t ms);

/* The same with the membership frozen, which is far cheaper. */
void sim_skip(struct sim *sim, int64_t ms);
