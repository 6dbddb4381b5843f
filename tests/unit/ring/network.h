/* Members of a ring over a fake network, on virtual time. It has no cmocka in it, since the
 * benchmark and the simulation of dispatch use it too. */
#pragma once

#include "base/rng.h"
#include "ring/swim.h"

/* What the network and the seal would add to a message: IPv6, UDP and the tag. */
enum { WIRE_OVERHEAD = 40 + 8 + 16, WIRE_MAX = 1400 };

struct event {
    struct timer timer;
    struct host *host;
    struct datagram *datagram; /* Follows the event in memory. NULL for a tick. */
};

struct host {
    char address[MEMBER_ADDRESS_SIZE];
    struct swim *swim; /* NULL while it is down. */
    struct event tick;
    enum swim_outcome outcome;

    /* For tests to set. */
    uint64_t store;
    int64_t skew_ms;      /* Of its wall clock. */
    int64_t paused_until; /* Its datagrams wait for it. */
    unsigned side;        /* Datagrams pass only within a side. */
    bool is_deaf;
};

struct network {
    struct rng rng;
    int64_t now_ms;
    struct timers events;
    struct swim_actions actions;
    struct host *hosts;
    size_t count;
    uint64_t datagrams, bytes; /* Sent so far. */

    /* For tests to set. */
    uint32_t loss_percent, copy_percent;
    uint32_t delay_ms; /* Each datagram takes from 1 to this. */
    size_t seed_count; /* Hosts join through the first so many. */
    void (*changed)(struct network *network, size_t host); /* Also when it has joined. */
    bool (*passes)(struct network *network, size_t from, size_t to, const struct datagram *);
    void *context;
};

/* All hosts are down. */
struct network *network_new(size_t count, uint64_t seed);
void network_free(struct network *network);

/* A host that is up starts afresh. */
void network_start(struct network *network, size_t host);
void network_start_all(struct network *network);
void network_kill(struct network *network, size_t host);

void network_tell(struct network *network, size_t host, struct swim_input input);
void network_run(struct network *network, int64_t ms);

/* Runs until network_agrees(), and returns how long that took, or -1 after `limit_ms`. */
int64_t network_settle(struct network *network, int64_t limit_ms);

/* Whether each host that is up has joined, and holds just those that are up alive. */
bool network_agrees(struct network *network);

/* What `host` holds of `other`, or NULL. */
const struct member *network_member(struct network *network, size_t host, size_t other);

size_t network_host_at(const char *address);
