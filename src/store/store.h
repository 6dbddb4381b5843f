/* The store as the event loop sees it: hand in a write or a read, and be called back.
 *
 * A writer thread commits whatever has queued as one transaction, so the cost of a sync is shared
 * by all who waited for it. Reader threads run reads beside it. Every call here is for the loop's
 * thread, every callback comes on it, and none comes from inside the call that asked for it. */
#pragma once

#include <uv.h>

#include "store/reader.h"

/* Work on a reader thread. It sees at least every write that was done when it was handed in. */
struct read {
    enum err (*run)(struct read *read, struct reader *reader);
    void (*done)(struct read *read);

    enum err result;
    struct diag diag;
    struct arena arena; /* The reader's arena during `run`. The owner clears and frees it. */
    struct list link;
};

struct store_options {
    const char *folder;
};

struct store;
enum err store_open(uv_loop_t *loop, const struct store_options *options, struct store **out,
                    struct diag *diag);

/* Opens a store that may have a live server, for one thread to read its feed. */
enum err store_open_reader(const struct store_options *options, struct reader *out,
                           struct diag *diag);

/* Both borrow their argument and all it points to, until its `done` is called. */
void store_write(struct store *store, struct write *write);
void store_read(struct store *store, struct read *read);

/* ERR_UNAVAILABLE if so much is queued that new callers should be turned away. What is already
 * under way goes on, and is bounded by the number of open trips. */
enum err store_admit(const struct store *store, struct diag *diag);

/* Why the last commit failed, or NULL if it did not. */
const char *store_trouble(const struct store *store);

/* Calls `committed` after the callbacks of each commit. */
void store_watch(struct store *store, void (*committed)(void *context), void *context);

/* Blocks until every callback has run, those of the work that they hand in included. */
void store_drain(struct store *store);

/* Drains, and closes. Free the store once the loop has run on and let go of it. */
void store_close(struct store *store);
void store_free(struct store *store);
