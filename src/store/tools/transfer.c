#include "store/tools/transfer.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/system.h"
#include "base/progress.h"

/* The round after one this short fits several times into the 2 s that servers wait for a bucket. */
enum { SHORT_ROUND_MS = 200 };

struct round {
    struct journal *journal;
    const struct shard_link *source;
    bool was_long; /* Some feed was more than a page ahead. */
};

void transfer_add(struct journal *journal, uint32_t bucket, uint32_t target)
{
    size_t i = 0;
    while (i < journal->routes.len && journal->routes.items[i].cargo.shard != target)
        i++;
    if (i == journal->routes.len)
        *VEC_PUSH(&journal->routes) = (struct route){.cargo.shard = target};
    membership_set(&journal->routes.items[i].cargo, bucket, true);
}

static struct shard_link *target_of(const struct journal *journal, const struct route *route)
{
    return &journal->shards.links[route->cargo.shard];
}

bool route_is_open(const struct journal *journal, const struct route *route)
{
    const uint8_t *owned = target_of(journal, route)->membership.buckets;
    for (size_t i = 0; i < sizeof route->cargo.buckets; i++)
        if (owned[i] & route->cargo.buckets[i])
            return true;
    return false;
}

void route_assign(const struct route *route, struct membership *membership, bool has)
{
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        if (membership_has(&route->cargo, bucket))
            membership_set(membership, bucket, has);
}

uint64_t transfer_hash(const struct cell *cell)
{
    uint64_t numbers[] = {cell->key.ref, (uint64_t)cell->created_at_ms, cell->is_deleted};
    uint64_t hash = XXH3_64bits(numbers, sizeof numbers);
    hash = XXH3_64bits_withSeed(cell->key.row.data, cell->key.row.len, hash);
    hash = XXH3_64bits_withSeed(cell->key.column.data, cell->key.column.len, hash);
    return XXH3_64bits_withSeed(cell->body.data, cell->body.len, hash);
}

/* Counts the cell into `digest` if it is of the route's buckets. */
static bool tally(struct digest *digest, const struct route *route, const struct cell *cell)
{
    if (!membership_has(&route->cargo, bucket_of(cell->key.row)))
        return false;
    digest->count++;
    digest->sum += transfer_hash(cell);
    return true;
}

static enum err deliver(struct journal *journal, const struct route *route, struct write *write)
{
    const char *target = target_of(journal, route)->name.text;
    if (route_is_open(journal, route))
        return FAIL(journal->diag, ERR_CONFLICT,
                    "the source has been written to since %s took over", target);
    TRY(journal_commit(journal, route->cargo.shard, write));
    if (write->result != OK)
        return FAIL(journal->diag, ERR_CORRUPT, "%s has a different cell under a key of the source",
                    target);
    return OK;
}

/* Sends the route's share of the page. */
static enum err send_share(struct journal *journal, struct route *route)
{
    struct pager *pager = &journal->pager;
    struct cell *share = mem_zalloc(pager->page.len, sizeof *share);
    struct write write = {.cells = share};
    PAGE_EACH (cell, pager) {
        cell->is_copy = true;
        if (tally(&route->sent, route, cell))
            share[write.count++] = *cell;
    }
    enum err err = write.count > 0 ? deliver(journal, route, &write) : OK;
    free(share);
    return err;
}

/* Ends a page. Only here do the journal's positions agree with its digests. */
static enum err turn_page(struct round *round, const char *doing, const struct shard_link *link,
                          struct position at, bool *has_more)
{
    *has_more = round->journal->pager.page.has_more;
    if (*has_more) {
        struct position head;
        TRY(pager_head(&round->journal->pager, link, &head));
        progress_show(at.added_id, head.added_id, "%s %s", doing, link->name.text);
        round->was_long = true;
    }
    return journal_keep(round->journal);
}

static enum err send_all(struct round *round)
{
    struct journal *journal = round->journal;
    for (bool has_more = true; has_more;) {
        TRY(pager_advance(&journal->pager, round->source, &journal->source.read));
        ROUTE_EACH (route, journal)
            TRY(send_share(journal, route));
        TRY(turn_page(round, "copying from", round->source, journal->source.read, &has_more));
    }
    return OK;
}

static enum err verify(struct round *round, struct route *route)
{
    struct journal *journal = round->journal;
    const struct shard_link *target = target_of(journal, route);
    for (bool has_more = true; has_more;) {
        TRY(pager_advance(&journal->pager, target, &route->checked));
        PAGE_EACH (cell, &journal->pager)
            tally(&route->arrived, route, cell);
        TRY(turn_page(round, "verifying", target, route->checked, &has_more));
    }
    if (route->arrived.count != route->sent.count || route->arrived.sum != route->sent.sum)
        return FAIL(journal->diag, ERR_CORRUPT,
                    "verification failed: the %" PRIu64 " cells on %s are not the %" PRIu64
                    " of the source",
                    route->arrived.count, target->name.text, route->sent.count);
    return OK;
}

static enum err go_round(struct round *round)
{
    round->was_long = false;
    TRY(send_all(round));
    ROUTE_EACH (route, round->journal)
        if (!route_is_open(round->journal, route))
            TRY(verify(round, route));
    return journal_save(round->journal);
}

enum err transfer_round(struct journal *journal, const struct shard_link *source)
{
    return go_round(&(struct round){.journal = journal, .source = source});
}

enum err transfer_catch_up(struct journal *journal, const struct shard_link *source)
{
    struct round round = {.journal = journal, .source = source};
    int64_t began_us;
    do {
        began_us = system_steady_us();
        TRY(go_round(&round));
    } while (round.was_long && system_steady_us() - began_us > SHORT_ROUND_MS * 1000);
    return OK;
}

enum err transfer_finish(struct journal *journal)
{
    ROUTE_EACH (route, journal) {
        const struct shard_link *target = target_of(journal, route);
        struct membership next = target->membership;
        route_assign(route, &next, true);
        TRY(journal_amend(journal, next));
        LOG_INFO("shard %u, %s, has taken %u buckets with %" PRIu64 " cells, verified", next.shard,
                 target->name.text, membership_bucket_count(&route->cargo), route->sent.count);
    }
    return journal_clear(journal);
}
