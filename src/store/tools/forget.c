/* Removes what a follower that no server runs any more has left in the shards. */
#include "base/log.h"
#include "base/system.h"
#include "store/pager.h"
#include "store/tools/tools.h"

enum { LEASE_MS = 10000 };

struct forgetting {
    struct pager pager;
    const struct shard_link *link;
    struct index_update update;
    struct index_change changes[PAGE_CELLS];
};

/* The lease is what shows that no server runs the follower. */
static enum err apply(struct forgetting *work)
{
    struct db *db = work->link->db;
    enum err err = db->ops->update(db, &work->update, work->pager.diag);
    if (err == ERR_CONFLICT)
        return FAIL(work->pager.diag, err, "a server is still running %.*s on %s",
                    SLICE_ARG(work->update.follower), work->link->name.text);
    return err;
}

static enum err remove_entries(struct forgetting *work, struct query query)
{
    query.limit = PAGE_CELLS;
    do {
        TRY(pager_select(&work->pager, work->link, &query));
        work->update.count = 0;
        PAGE_EACH (entry, &work->pager)
            work->changes[work->update.count++] =
                (struct index_change){query.key.column, entry->key.row, true};
        TRY(apply(work));
    } while (work->pager.page.has_more);
    work->update.count = 0;
    return OK;
}

static enum err forget_on(struct forgetting *work, struct slice follower, const struct query *aside,
                          bool *was_found)
{
    TRY(pager_select(&work->pager, work->link,
                     &(struct query){SELECT_CHECKPOINTS, .key.column = follower, .limit = 1}));
    const struct cell *saved = work->pager.page.items;
    if (work->pager.page.len == 0 || !slice_eq(saved->key.column, follower))
        return OK;
    *was_found = true;
    struct position at = {saved->added_id, (uint32_t)saved->key.ref};
    work->update = (struct index_update){
        work->link->membership.shard, follower, at, at, system_random(), LEASE_MS,
        .changes = work->changes};

    TRY(remove_entries(work, (struct query){SELECT_INDEX, .key.column = follower}));
    TRY(remove_entries(work, *aside));
    work->update.is_last = true;
    TRY(apply(work));
    LOG_INFO("shard %u has forgotten %.*s", work->update.shard, SLICE_ARG(follower));
    return OK;
}

enum err store_forget(const struct store_options *options, struct slice follower,
                      const struct query *aside, struct diag *diag)
{
    struct shards shards;
    TRY(shards_open(options, DB_INDEXES, &shards, diag));
    struct forgetting *work = NEW(struct forgetting);
    work->pager.diag = diag;
    bool was_found = false;
    enum err err = OK;
    for (work->link = shards.links; work->link < shards.links + shards.count && err == OK;
         work->link++)
        err = forget_on(work, follower, aside, &was_found);
    pager_fini(&work->pager);
    free(work);
    shards_close(&shards);
    if (err == OK && !was_found)
        return FAIL(diag, ERR_NOT_FOUND, "no shard has a follower called %.*s",
                    SLICE_ARG(follower));
    return err;
}
