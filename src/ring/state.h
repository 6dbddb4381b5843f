/* What the parts of swim.h share. */
#pragma once

#include "ring/swim.h"
#include "ring/roll.h"

enum { PROBES_MAX = 16, LOST_MAX = 16, HEALTH_WORST = 3 };

struct address {
    char text[MEMBER_ADDRESS_SIZE];
};

struct probe {
    struct address target;
    uint64_t token, incarnation;
    unsigned ticks;
    unsigned pace; /* Ticks to each of its steps. */
    bool has_asked_help, has_got_help;
};

struct joining {
    bool is_done;
    bool is_answered;   /* By one who has joined. */
    uint64_t next_part; /* Of the view that we last pulled. */
    struct diag refusal;
};

struct swim {
    uint64_t store;
    struct rng rng;
    struct roll roll;
    struct swim_actions *out; /* During a step. */

    int64_t due_ms;
    uint64_t ticks;
    int64_t clock_ms, clock_offset_ms; /* The ring's clock, and how far it is ahead of ours. */

    unsigned health; /* 0 is well. Each point slows our probes, as the fault may be ours. */
    struct probe probes[PROBES_MAX];
    size_t probe_count;
    size_t probe_place; /* Among the live. */
    uint64_t probe_tick;

    struct joining joining;
    VEC(struct address) seeds;
    struct address lost[LOST_MAX]; /* The last faulty members to be forgotten. */
    size_t lost_count;             /* Ever. */
    uint64_t pull_tick;            /* We pull no view before it. */
    unsigned mismatches;           /* Acks in a row with another checksum. */
    size_t parts_sent;             /* Of views, in this tick. */
};

static inline struct address address_from(const char *text)
{
    struct address address = {0};
    memcpy(address.text, text, strnlen(text, sizeof address.text - 1));
    return address;
}

static inline const struct record *own_record(const struct swim *swim)
{
    return &swim->roll.self->record;
}

static inline void doubt_self(struct swim *swim)
{
    swim->health = MIN(swim->health + 1, HEALTH_WORST);
}
