/* A relay's checkpoint on one shard, and the lease that keeps a second relay standing by.
 *
 * On MySQL it is a follower's row, so `hailer store prune` waits for it. SQLite's files have one
 * writer, the server, so there it is a file of its own, and the lease is a lock on that. */
#pragma once

#include "store/pager.h"

enum { BOOKMARK_LEASE_MS = 3000 };

struct bookmark {
    struct position saved;

    const struct shard_link *link;
    struct buf name; /* The follower's, or the file's. */
    uint64_t holder;
    int fd;
};

/* Each topic has a bookmark of its own. */
void bookmark_init(struct bookmark *bookmark, const struct shards *shards, size_t shard,
                   const char *topic);
void bookmark_fini(struct bookmark *bookmark);

/* Reads `saved`, whoever has the lease. */
enum err bookmark_peek(struct bookmark *bookmark, struct diag *diag);

/* Takes the lease, and reads `saved`. ERR_CONFLICT while another relay has it. */
enum err bookmark_take(struct bookmark *bookmark, struct diag *diag);

/* Also renews the lease for `lease_ms`; 0 gives it up. ERR_CONFLICT if it has been lost. */
enum err bookmark_save(struct bookmark *bookmark, struct position at, uint32_t lease_ms,
                       struct diag *diag);
