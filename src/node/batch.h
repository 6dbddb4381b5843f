/* A batch of pings on its way, shared by pings.c and strangers.c. */
#pragma once

#include "node/parts.h"

struct ping_batch {
    struct node *node;
    void (*done)(void *context, const struct verdict *verdict);
    void *context;
    struct arena arena;
    VEC(struct refusal) refusals;
    struct buf strangers; /* Pings of ours, as on the wire, whose drivers others may know. */
    int64_t started_us;
    uint32_t count;
    uint32_t users; /* Its caller until it is ended, and each errand for it. */
    bool is_lost;
};

void batch_release(struct ping_batch *batch);

/* Pings for supply, and what it tells of them. */
struct intake {
    struct ping_batch *batch;
    int64_t now_ms;
    const struct ping *pings;
    const uint32_t *indexes; /* In the batch; if NULL, they count from `first`. */
    uint32_t first;
};

/* One that takes every driver for known. */
struct ping_listener intake_listener(struct intake *intake);

/* Asks all peers about the batch's strangers, and then applies their pings. */
void batch_meet_strangers(struct ping_batch *batch);

responder node_answer_yield;
void node_init_strangers(struct node *node);
