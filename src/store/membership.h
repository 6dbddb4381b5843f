/* What a shard knows of itself: whose it is, and which rows it holds.
 *
 * A row belongs to one of 4,096 buckets, and a bucket to at most one shard. Each shard stores its
 * own buckets, beside its cells and under the same lock, so it is the one authority on whether it
 * may take a write. The shard map is just all the shards' memberships together. */
#pragma once

#include "base/slice.h"

enum { BUCKETS = 4096, SHARDS_MAX = 256 };

/* A store is founded in two passes, so that a crash between shards is never mistaken for a shard
 * that has been wiped: first every shard is enrolled, and only then does any get its buckets. */
enum { EPOCH_ENROLLED = 1, EPOCH_OPEN = 2 };

struct membership {
    uint64_t store_id; /* Drawn when the store is founded. 0 in a database that is in none. */
    uint64_t epoch;    /* Rises by one at every change. */
    uint32_t shard;
    uint32_t shard_count; /* The store has at least this many. */
    uint8_t buckets[BUCKETS / 8];
};

/* MurmurHash3 (x86, 32 bits, seed 0) of the row, modulo BUCKETS. */
uint32_t bucket_of(struct slice row);

static inline bool membership_has(const struct membership *membership, uint32_t bucket)
{
    return membership->buckets[bucket / 8] >> bucket % 8 & 1;
}

static inline void membership_set(struct membership *membership, uint32_t bucket, bool has)
{
    uint8_t *byte = &membership->buckets[bucket / 8];
    *byte = (uint8_t)((*byte & ~(1U << bucket % 8)) | (unsigned)has << bucket % 8);
}

static inline bool membership_has_row(const struct membership *membership, struct slice row)
{
    return membership_has(membership, bucket_of(row));
}

uint32_t membership_bucket_count(const struct membership *membership);
