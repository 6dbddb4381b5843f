/* A lane: one kind of work on one shard, and the threads that do it. */
#pragma once

#include "store/mailbox.h"
#include "store/store.h"

enum { LANE_THREADS_MAX = 2 };

/* What a thread hands back to the loop: writes or reads, each with its result set. */
struct batch {
    struct list link;
    struct list items;
    struct lane *lane;
    enum err result; /* ERR_UNAVAILABLE if the shard failed. */
    struct diag diag;
    int64_t took_us;
    bool is_turned_away; /* By the loop: no thread has seen it. */
};

struct lane_thread {
    struct lane *lane;
    struct reader reader;
    struct shard_link link;
    pthread_t thread;
    struct diag diag; /* Of its last failure. */
    int64_t held_off_until_us;
};

struct lane {
    enum db_role role;
    uint32_t shard;
    struct mailbox inbox;
    struct mailbox *outbox;
    uv_async_t *wake;
    struct lane_thread threads[LANE_THREADS_MAX];
    size_t thread_count;

    /* The loop's own. */
    struct list gathered; /* Posted once per turn, so that a thread wakes to a whole batch. */
    struct diag trouble;  /* Empty unless the last batch failed. */
};

/* Connects, and starts the threads. They post batches to `outbox`, and then send `wake`. Call
 * lane_stop() whatever this returns. */
enum err lane_start(struct lane *lane, const struct shards *shards, uint32_t shard,
                    enum db_role role, struct mailbox *outbox, uv_async_t *wake, struct diag *diag);

void lane_stop(struct lane *lane);

/* Sets the result of each of the lane's reads or writes to ERR_UNAVAILABLE. */
void lane_refuse(const struct lane *lane, struct list *items, const struct diag *why);
