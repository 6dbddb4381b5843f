/* Moves buckets, one source at a time: copy, fence the source, copy the tail, open the targets. */
#include "base/log.h"
#include "base/system.h"
#include "store/tools/tools.h"
#include "store/tools/transfer.h"

/* From then on, a list of shards that lacks a newcomer is refused as short. And the new epoch stops
 * a pruner that stalled past its lease from erasing the old cells of a bucket that comes back. */
static enum err announce_move(struct journal *journal)
{
    for (size_t i = 0; i < journal->shards.count; i++) {
        struct membership next = journal->shards.links[i].membership;
        next.shard_count = (uint32_t)journal->shards.count;
        TRY(journal_amend(journal, next));
    }
    return OK;
}

/* Takes from the source, or gives back to it, the buckets that no target has yet. */
static enum err set_fence(struct journal *journal, const struct shard_link *source, bool is_fenced)
{
    struct membership next = source->membership;
    ROUTE_EACH (route, journal)
        if (!route_is_open(journal, route))
            route_assign(route, &next, !is_fenced);
    return journal_amend(journal, next);
}

/* The source still has every cell, so it can serve again. After a failure that may pass, the next
 * run goes on from the journal; a target that differs would only differ again. */
static enum err retreat(struct journal *journal, const struct shard_link *source, enum err err)
{
    struct diag cause = *journal->diag;
    if (set_fence(journal, source, false) == OK && (err == ERR_CORRUPT || err == ERR_GONE))
        (void)journal_clear(journal);
    *journal->diag = cause;
    return err;
}

static enum err carry_out(struct journal *journal)
{
    const struct shard_link *source = &journal->shards.links[journal->source.id];
    enum err err = transfer_catch_up(journal, source);
    int64_t fenced_us = system_steady_us();
    if (err == OK)
        err = set_fence(journal, source, true);
    if (err == OK)
        err = transfer_round(journal, source);
    if (err != OK)
        return retreat(journal, source, err);
    TRY(transfer_finish(journal));
    LOG_INFO("the buckets from shard %u were fenced for %d ms", source->membership.shard,
             (int)((system_steady_us() - fenced_us) / 1000));
    return OK;
}

static enum err move_from(struct journal *journal, uint32_t shard, const struct shard_map *wanted)
{
    const struct shard_link *source = &journal->shards.links[shard];
    journal->source = (struct source){.kind = SOURCE_SHARD, .id = shard};
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        if (membership_has(&source->membership, bucket) && wanted->owners[bucket] != shard)
            transfer_add(journal, bucket, wanted->owners[bucket]);
    if (journal->routes.len == 0)
        return OK;
    LOG_INFO("moving buckets from shard %u, %s", shard, source->name.text);
    TRY(journal_save(journal));
    return carry_out(journal);
}

static enum err resume(struct journal *journal)
{
    if (journal->source.kind != SOURCE_SHARD)
        return FAIL(journal->diag, ERR_CONFLICT, "finish `hailer store copy` to this store first");
    LOG_INFO("resuming the move from shard %u", (unsigned)journal->source.id);
    return carry_out(journal);
}

static enum err move(struct journal *journal, const struct move_order *order)
{
    if (journal->routes.len > 0)
        TRY(resume(journal));
    struct shard_map map = shard_map_of(&journal->shards);
    if (map.unowned + map.contested > 0)
        return FAIL(journal->diag, ERR_CORRUPT,
                    "%u buckets have no shard and %u have several, and no move accounts for that",
                    map.unowned, map.contested);
    TRY(plan_move(order, (uint32_t)journal->shards.count, &map, journal->diag));
    TRY(announce_move(journal));
    for (uint32_t shard = 0; shard < journal->shards.count; shard++)
        TRY(move_from(journal, shard, &map));

    for (uint32_t shard = 0; shard < journal->shards.count; shard++) {
        const struct shard_link *link = &journal->shards.links[shard];
        LOG_INFO("shard %u, %s, has %u buckets", shard, link->name.text,
                 membership_bucket_count(&link->membership));
    }
    return OK;
}

enum err store_move(const struct store_options *options, const struct move_order *order,
                    struct diag *diag)
{
    struct journal journal;
    TRY(journal_open(&journal, options, diag));
    enum err err = move(&journal, order);
    journal_close(&journal);
    return err;
}
