/* Erases what moves have left behind.
 *
 * A bucket may come back, and its copies then follow whatever is left of it in the feed. For each
 * row to stay in order, what is left must be the start of the bucket's history. So a bucket goes
 * whole or not at all, and from its newest cell down, in case we are killed. */
#include <inttypes.h>

#include "base/log.h"
#include "base/progress.h"
#include "store/tools/tools.h"
#include "store/tools/transfer.h"

struct prune {
    struct journal *journal;
    const struct shard_link *link;
    struct membership doomed; /* Only its buckets. */
    uint64_t passed;          /* No follower needs the feed up to here. */
    uint64_t erased, spared;
};

/* Dooms the buckets that one other shard has, unless they are on the move. */
static void pick_buckets(struct prune *prune)
{
    struct shard_map map = shard_map_of(&prune->journal->shards);
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        membership_set(&prune->doomed, bucket,
                       map.owners[bucket] < OWNER_NONE &&
                           map.owners[bucket] != prune->link->membership.shard);
    ROUTE_EACH (route, prune->journal)
        route_assign(route, &prune->doomed, false);
}

/* The last cell stays, since it is how a reader knows that the feed has not been cut back. */
static enum err find_passed(struct prune *prune)
{
    struct pager *pager = &prune->journal->pager;
    struct position head;
    TRY(pager_head(pager, prune->link, &head));
    prune->passed = MAX(head.added_id, 1) - 1;
    TRY(pager_select(pager, prune->link, &(struct query){SELECT_CHECKPOINTS, .limit = INT32_MAX}));
    PAGE_EACH (checkpoint, pager) {
        if (slice_eq(checkpoint->key.column, JOURNAL_NAME) || checkpoint->added_id >= prune->passed)
            continue;
        prune->passed = checkpoint->added_id;
        LOG_INFO("shard %u: follower %.*s is at cell %" PRIu64 " of %" PRIu64
                 "; if no server runs it, `hailer store forget` removes it",
                 checkpoint->shard, SLICE_ARG(checkpoint->key.column), checkpoint->added_id,
                 head.added_id);
    }
    return OK;
}

/* Reads up to a page of the cells after `*after`, and moves that past them. */
static enum err read_on(struct prune *prune, uint64_t *after, size_t limit)
{
    struct pager *pager = &prune->journal->pager;
    TRY(journal_keep(prune->journal));
    TRY(pager_select(pager, prune->link,
                     &(struct query){SELECT_FEED, .after = *after, .limit = limit}));
    *after = pager->page.has_more ? pager->page.items[pager->page.len - 1].added_id : UINT64_MAX;
    return OK;
}

static enum err spare_unpassed(struct prune *prune)
{
    for (uint64_t after = prune->passed; after < UINT64_MAX;) {
        TRY(read_on(prune, &after, PAGE_CELLS));
        PAGE_EACH (cell, &prune->journal->pager) {
            uint32_t bucket = bucket_of(cell->key.row);
            prune->spared += membership_has(&prune->doomed, bucket);
            membership_set(&prune->doomed, bucket, false);
        }
    }
    return OK;
}

/* Of the cells after `after` and through `through`, which are at most a page apart. */
static enum err erase_between(struct prune *prune, uint64_t after, uint64_t through)
{
    uint64_t ids[PAGE_CELLS];
    size_t first = PAGE_CELLS;
    while (after < through) {
        TRY(read_on(prune, &after, through - after));
        PAGE_EACH (cell, &prune->journal->pager)
            if (cell->added_id <= through &&
                membership_has(&prune->doomed, bucket_of(cell->key.row)))
                ids[--first] = cell->added_id;
    }
    if (first == PAGE_CELLS)
        return OK;
    prune->erased += PAGE_CELLS - first;
    struct db *db = prune->link->db;
    return db->ops->erase(db, prune->link->membership.epoch, ids + first, PAGE_CELLS - first,
                          prune->journal->diag);
}

static enum err prune_shard(struct journal *journal, const struct shard_link *link,
                            struct slice side_list)
{
    struct prune prune = {.journal = journal, .link = link};
    pick_buckets(&prune);
    TRY(find_passed(&prune));
    TRY(pager_select(&journal->pager, link,
                     &(struct query){SELECT_INDEX, {.column = side_list}, .limit = 1}));
    if (journal->pager.page.len > 0) {
        LOG_INFO("shard %u: not pruned, since it has cells that a follower has set aside",
                 link->membership.shard);
        return OK;
    }
    TRY(spare_unpassed(&prune));
    for (uint64_t through = prune.passed; through > 0;) {
        uint64_t after = through - MIN(through, PAGE_CELLS);
        progress_show(prune.passed - through, prune.passed, "pruning %s", link->name.text);
        TRY(erase_between(&prune, after, through));
        through = after;
    }
    LOG_INFO("shard %u: erased %" PRIu64 " cells; %" PRIu64 " buckets wait for a later prune",
             link->membership.shard, prune.erased, prune.spared);
    return OK;
}

enum err store_prune(const struct store_options *options, struct slice side_list, struct diag *diag)
{
    struct shards existing; /* Or an empty database would join the store. */
    TRY(shards_open(options, DB_READER, &existing, diag));
    shards_close(&existing);

    struct journal journal;
    TRY(journal_open(&journal, options, diag));
    enum err err = OK;
    for (size_t i = 0; i < journal.shards.count && err == OK; i++)
        err = prune_shard(&journal, &journal.shards.links[i], side_list);
    journal_close(&journal);
    return err;
}
