/* This process's own follower of one shard. It recovers the open trips, and then reads every
 * committed cell in order, for dispatch and the event stream. It keeps nothing in the store. */
#pragma once

#include "feed/events.h"

struct follower_listener {
    /* A trip that was open, as it stands now. */
    void (*recovered)(void *context, const struct trip *trip);
    /* Every status cell after that, whoever wrote it. */
    void (*observed)(void *context, struct trip_id trip, const struct trip_status *status);
    /* Once: it has caught up with the store for the first time, or `detail` says why it cannot. */
    void (*ready)(void *context, enum err err, const char *detail);
    void *context;
};

struct follower {
    struct store *store;
    uint32_t shard;
    struct events *events;
    struct position *position; /* Shared with those who trail it. */
    struct follower_listener listener;

    /* The rest starts zeroed. */
    struct page page;
    enum { FOLLOWER_LOADING, FOLLOWER_CATCHING_UP, FOLLOWER_LIVE, FOLLOWER_STOPPED } phase;
    bool is_reading;
    bool is_behind; /* Something may have been committed that it has not read. */
    int64_t read_until_ms, asked_ms;
    struct diag trouble; /* Why it cannot go on, even though its shard answers. */
};

void follower_start(struct follower *follower);

/* Tells it that there may be new cells. */
void follower_wake(struct follower *follower);

/* It has read every cell from before this time. 0 if it has all. */
int64_t follower_behind_since_ms(const struct follower *follower);

/* Call follower_fini() once the store is drained. */
void follower_stop(struct follower *follower);
void follower_fini(struct follower *follower);
