/* Membership by SWIM with Lifeguard, as a step function: given the time and an input, it returns
 * datagrams to send. It departs from the papers in four ways:
 *
 * - Time-outs count our own ticks, so a member that stalls blames nobody for the time it lost.
 * - Nobody is evicted on hearsay. "Faulty" from another member only shortens our own suspicion, so
 *   a deaf member, or the far side of a healed partition, cannot evict the healthy.
 * - Members share a clock: the latest that any has shown. It dates the dead, so that all forget
 *   them together, and it exposes a replayed message without trusting any wall clock.
 * - A helper says at once that it has relayed a probe, in place of a later "no answer". That tells
 *   the prober as much about its own health, and the helper keeps no state. */
#pragma once

#include "base/mem.h"
#include "base/timers.h"
#include "ring/message.h"

enum {
    SWIM_TICK_MS = 100,
    SWIM_REMEMBER_MS = 600000, /* Those who are faulty or have left. */
    SWIM_STALE_MS = 30000,     /* The records in an older message are ignored. */
    SWIM_SEEDS_MAX = 256,      /* Further ones are ignored. */
};

struct swim_options {
    const char *address; /* Copied. */
    uint64_t store;
    uint64_t seed; /* Must differ at each start. */
};

enum swim_input_kind {
    SWIM_TICK,
    SWIM_SEEDS,    /* Replaces the addresses at which to look for the ring. */
    SWIM_JOIN,     /* Until this, we neither send nor listen. */
    SWIM_DATAGRAM, /* Its sender is known to hold the secret. */
    SWIM_COMPARE,  /* Exchange views with that member. */
    SWIM_DOUBT,    /* Probe that member. */
    SWIM_LEAVE,
};

/* Borrowed for the step. */
struct swim_input {
    enum swim_input_kind kind;
    union {
        struct texts seeds;
        int64_t epoch_ms; /* SWIM_JOIN: starts the ring's clock. It may be wrong. */
        struct slice datagram;
        const char *address;
    };
};

enum swim_outcome { SWIM_PENDING, SWIM_JOINED, SWIM_ALONE, SWIM_REFUSED };

/* Zeroed, it is empty. Each step overwrites it. */
struct swim_actions {
    VEC(struct datagram) sends;
    bool has_changed;          /* Some member's status, life or damping. */
    enum swim_outcome outcome; /* Of joining, in one step only. After a refusal we are silent. */
    struct diag complaint;     /* Why we were refused, or ignored a datagram. Else empty. */
};

void swim_actions_fini(struct swim_actions *actions);

struct swim *swim_new(const struct swim_options *options);
void swim_free(struct swim *swim);

/* `now_ms` never steps back, and its zero means nothing. */
void swim_step(struct swim *swim, int64_t now_ms, const struct swim_input *input,
               struct swim_actions *out);

/* When the next SWIM_TICK is wanted, or TIME_NEVER. */
int64_t swim_due_ms(const struct swim *swim);

/* All who are remembered, in the order of their addresses. Valid until the next step. */
size_t swim_members(struct swim *swim, const struct member **out);

/* Equal between members who agree on all who are alive or suspect. */
uint32_t swim_checksum(const struct swim *swim);
