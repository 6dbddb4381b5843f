/* Runs one trigger on one shard: takes the lease, reads pages, sees their tasks through, and saves
 * the checkpoint before the first cell that is not finished. */
#pragma once

#include "feed/trigger.h"

struct runner_options {
    const struct trigger *trigger;
    struct store *store;
    uint32_t shard;
    const struct position *head; /* How far the feed is known to go. Kept current by the caller. */
    uint64_t holder;             /* Tells this process from others. */
    int64_t patience_ms;         /* How long a task may keep failing before it is set aside. */
};

struct runner *runner_new(const struct runner_options *options);

/* Does what is due. Call it every few milliseconds. */
void runner_beat(struct runner *runner);

/* Starts nothing more. Once its tasks have ended and the store is drained, runner_leave() saves its
 * place and gives up the lease. */
void runner_stop(struct runner *runner);
void runner_leave(struct runner *runner);
void runner_free(struct runner *runner);

bool runner_is_active(const struct runner *runner);

struct lag {
    int64_t cells;
    int64_t since_ms; /* It has finished every cell from before this time. 0 if it has all. */
};

/* None while it stands by. */
struct lag runner_lag(const struct runner *runner);

/* How many cells it has given up on. */
int64_t runner_set_aside(const struct runner *runner);

/* Why it has stopped following, or NULL. */
const char *runner_trouble(const struct runner *runner);
