/* What an audit judges of a live store: one shard map, and two places in each feed.
 *
 * Shards share no instant. So we note the end of every feed, and then of every feed again. Whatever
 * a writer had seen before it wrote a cell of the first set was durable by then, and is in the
 * second. Only cells of the first set need be explained; the rest serve as evidence. */
#pragma once

#include "store/pager.h"
#include "store/shard_map.h"

struct cut {
    struct shard_map map;
    struct {
        uint64_t settled, end;
    } feeds[SHARDS_MAX];
};

/* Gives a move that has fenced some buckets the time to hand them on. */
enum err cut_take(struct cut *cut, struct shards *shards, struct pager *pager);

/* Whether a shard's membership has changed since the last look. */
enum err cut_is_stale(struct shards *shards, bool *out, struct diag *diag);

/* When a cell was committed, as well as that can be told. */
struct moment {
    uint64_t added_id; /* 0 for never. */
    int64_t at_ms;
    uint16_t shard;
    bool is_copy;
    bool is_settled;
};

struct moment cut_moment(const struct cut *cut, const struct cell *cell);

/* Whether their places in one feed are the order in which they happened. */
static inline bool moments_share_order(struct moment a, struct moment b)
{
    return a.shard == b.shard && !a.is_copy && !b.is_copy;
}

/* Whether `a` surely came after `b`. */
static inline bool moment_follows(struct moment a, struct moment b, int64_t tolerance_ms)
{
    return moments_share_order(a, b) ? a.added_id > b.added_id : a.at_ms > b.at_ms + tolerance_ms;
}
