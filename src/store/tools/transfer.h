/* Carries the journal's routes from one source to their targets, for `move` and for `copy`.
 *
 * The source's feed is read once, and each target's once, to see that it holds the same cells of
 * the route's buckets and no others. Both positions are in the journal with their digests, so a
 * round costs only what is new since the last, even after a crash. A cell that the target already
 * has is a repeat to the store, which is why a round may be cut short anywhere, and why a bucket
 * may return to old cells of its own. */
#pragma once

#include "store/tools/journal.h"

/* Adds a bucket to the route to `target`. */
void transfer_add(struct journal *journal, uint32_t bucket, uint32_t target);

/* Copies and verifies to the end of the source's feed. ERR_CORRUPT if a target differs. */
enum err transfer_round(struct journal *journal, const struct shard_link *source);

/* Goes round until little can be left for the next round. */
enum err transfer_catch_up(struct journal *journal, const struct shard_link *source);

/* Gives the targets their buckets, after a round in which the source could take no write. */
enum err transfer_finish(struct journal *journal);

/* Whether the target has been given the route's buckets. */
bool route_is_open(const struct journal *journal, const struct route *route);

/* Gives the route's buckets to `membership`, or takes them away. */
void route_assign(const struct route *route, struct membership *membership, bool has);

/* Covers all that a copy keeps of a cell. */
uint64_t transfer_hash(const struct cell *cell);
