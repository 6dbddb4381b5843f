/* A copy is a move of every bucket, whose source is SQLite and whose fence is the folder's lock.
 * Until it is whole the shards have no buckets, so nobody can serve half a store. */
#include "base/log.h"
#include "store/tools/tools.h"
#include "store/tools/transfer.h"

/* An SQLite store has no name, but its first cell is as good as one. */
static enum err identify(struct pager *pager, const struct shard_link *source, uint64_t *out)
{
    TRY(pager_select(pager, source, &(struct query){SELECT_FEED, .limit = 1}));
    *out = pager->page.len > 0 ? transfer_hash(&pager->page.items[0]) : 0;
    return OK;
}

static enum err require_empty(struct journal *journal)
{
    for (size_t i = 0; i < journal->shards.count; i++) {
        struct position head;
        TRY(pager_head(&journal->pager, &journal->shards.links[i], &head));
        if (head.added_id > 0)
            return FAIL(journal->diag, ERR_CONFLICT,
                        "%s already holds cells: expected empty shards",
                        journal->shards.links[i].name.text);
    }
    return OK;
}

static enum err begin(struct journal *journal, uint64_t id)
{
    TRY(require_empty(journal));
    struct shard_map map = shard_map_of(&journal->shards);
    if (map.unowned + map.contested > 0)
        return FAIL(journal->diag, ERR_CORRUPT, "the shards do not have each bucket once");
    journal->source = (struct source){.kind = SOURCE_SQLITE, .id = id};
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        transfer_add(journal, bucket, map.owners[bucket]);
    return journal_save(journal);
}

static enum err close_targets(struct journal *journal)
{
    ROUTE_EACH (route, journal) {
        struct membership next = journal->shards.links[route->cargo.shard].membership;
        route_assign(route, &next, false);
        TRY(journal_amend(journal, next));
    }
    return OK;
}

/* Opening the source as a server would keeps every server out. */
static enum err finish(struct journal *journal, const struct shards *source)
{
    struct shards locked;
    enum err err = shards_open(&source->options, DB_CELLS, &locked, journal->diag);
    if (err == ERR_CONFLICT)
        return FAIL(journal->diag, err,
                    "copied all so far, but a server is still using %s: stop it, then run this "
                    "again to copy the rest and open the shards",
                    source->options.folder);
    TRY(err);
    err = transfer_round(journal, &source->links[0]);
    if (err == OK)
        err = transfer_finish(journal);
    shards_close(&locked);
    return err;
}

static enum err copy(struct journal *journal, const struct shards *source)
{
    uint64_t id;
    TRY(identify(&journal->pager, &source->links[0], &id));
    bool is_unused = journal->source.id == 0; /* The source had no cell yet. */
    if (journal->routes.len == 0)
        TRY(begin(journal, id));
    else if (journal->source.kind != SOURCE_SQLITE || (journal->source.id != id && !is_unused))
        return FAIL(journal->diag, ERR_CONFLICT, "these shards hold part of another store");
    journal->source.id = id;

    LOG_INFO("copying %s to %zu shards", source->options.folder, journal->routes.len);
    if (journal->source.read.added_id == 0)
        TRY(close_targets(journal));
    TRY(transfer_catch_up(journal, &source->links[0]));
    return finish(journal, source);
}

enum err store_copy(const struct store_options *options, struct diag *diag)
{
    struct shards source;
    struct journal journal;
    TRY(shards_open(&(struct store_options){.folder = options->folder}, DB_READER, &source, diag));
    enum err err = journal_open(&journal, options, diag);
    if (err == OK) {
        err = copy(&journal, &source);
        journal_close(&journal);
    }
    shards_close(&source);
    return err;
}
