/* The store as the event loop sees it: hand in a write or a read, and be called back.
 *
 * Each shard has threads of its own, so a slow one holds up no other. Its writer commits whatever
 * has queued as one transaction, and the cost of a sync is shared by all who waited for it. Once a
 * shard has failed, its operations fail at once, until a test of our own finds it well again.
 * Operations follow a bucket that moves.
 *
 * Every call here is for the loop's thread, every callback comes on it, and none comes from inside
 * the call that asked for it. */
#pragma once

#include <uv.h>

#include "store/reader.h"
#include "store/shards.h"

/* Work on a reader thread. It sees at least every write that was done when it was handed in. */
struct read {
    struct slice row; /* It runs on the shard that has this row; if empty, on `shard`. */
    uint32_t shard;
    enum err (*run)(struct read *read, struct reader *reader);
    void (*done)(struct read *read);

    enum err result;
    struct diag diag;
    struct arena arena; /* The reader's arena during `run`. The owner clears and frees it. */
    struct list link;
    int64_t parked_ms; /* The store's own. */
};

/* Blocks until every shard has answered. Borrows what the options point to. */
struct store;
enum err store_open(uv_loop_t *loop, const struct store_options *options, struct store **out,
                    struct diag *diag);

/* Both borrow their argument and all it points to, until its `done` is called. */
void store_write(struct store *store, struct write *write);
void store_read(struct store *store, struct read *read);

/* ERR_UNAVAILABLE if so much is queued for the shard that new callers should be turned away. What
 * is already under way goes on, and is bounded by the number of open trips. */
enum err store_admit(const struct store *store, uint32_t shard, struct diag *diag);

/* How far a shard has got with the cells of this process. */
struct store_progress {
    uint64_t begun, ended;  /* Writes. */
    uint64_t last_added_id; /* Of the last cell that one of them stored. */
};
struct store_progress store_progress(const struct store *store, uint32_t shard);

uint32_t store_shard_count(const struct store *store);

/* The shard that had the row when we last heard. */
uint32_t store_shard_of(const struct store *store, struct slice row);

/* Its name and its membership, as last heard. */
const struct shard_link *store_shard(const struct store *store, uint32_t shard);

/* Why the shard's last commit failed, or NULL if it did not. */
const char *store_trouble(const struct store *store, uint32_t shard);

/* Has each shard try a write within a second, so that store_trouble() knows even while idle. */
void store_test(struct store *store);

/* The trouble of the first shard that has any, or NULL. */
const char *store_any_trouble(const struct store *store);

/* Why a write of this row has just come out as ERR_UNAVAILABLE. */
const char *store_failure(const struct store *store, struct slice row);

/* Calls `committed` after the callbacks of each commit of cells by this process. */
void store_watch(struct store *store, void (*committed)(void *context, uint32_t shard),
                 void *context);

/* Whether other processes may write too, whose commits only a look at the feed reveals. */
bool store_is_shared(const struct store *store);

/* Blocks until every callback has run, those of the work that they hand in included. */
void store_drain(struct store *store);

/* Drains, and closes. Free the store once the loop has run on and let go of it. */
void store_close(struct store *store);
void store_free(struct store *store);
