#include "store/tools/journal.h"

#include <unistd.h>

#include "base/system.h"

/* Short, since buckets that a killed mover has fenced stay so until its lease has run out. */
enum { LEASE_MS = 2000, RENEW_MS = LEASE_MS / 4, POLL_MS = 100 };

_Static_assert(sizeof(struct journal_entry) <= INDEX_ENTRY_MAX, "an entry is stored as it lies");

#define RIVAL "another `hailer store` command is at work on this store"

static enum err step(struct journal *journal, uint32_t lease_ms, const struct index_change *changes,
                     size_t count)
{
    struct db *db = journal->shards.links[0].db;
    struct index_update update = {.follower = JOURNAL_NAME,
                                  .from = journal->version,
                                  .to = {journal->version.added_id + 1},
                                  .holder = journal->holder,
                                  .lease_ms = lease_ms,
                                  .changes = changes,
                                  .count = count};
    enum err err = db->ops->update(db, &update, journal->diag);
    if (err != OK)
        return err == ERR_CONFLICT ? FAIL(journal->diag, err, RIVAL) : err;
    journal->version = update.to;
    journal->saved_us = system_steady_us();
    return OK;
}

static enum err take_lease(struct journal *journal)
{
    struct pager *pager = &journal->pager;
    struct query query = {SELECT_CHECKPOINTS, {.column = JOURNAL_NAME}, .limit = 1};
    for (int waited_ms = 0;; waited_ms += POLL_MS) {
        TRY(pager_select(pager, &journal->shards.links[0], &query));
        PAGE_EACH (checkpoint, pager)
            if (slice_eq(checkpoint->key.column, JOURNAL_NAME))
                journal->version.added_id = checkpoint->added_id;
        enum err err = step(journal, LEASE_MS, NULL, 0);
        if (err != ERR_CONFLICT || waited_ms > LEASE_MS)
            return err;
        usleep(POLL_MS * 1000);
    }
}

static enum err raise_epochs(struct journal *journal)
{
    for (size_t i = 0; i < journal->shards.count; i++) {
        struct shard_link *link = &journal->shards.links[i];
        TRY(shard_refresh(link, journal->diag));
        TRY(journal_amend(journal, link->membership));
        TRY(step(journal, LEASE_MS, NULL, 0));
    }
    return OK;
}

static enum err load(struct journal *journal)
{
    struct query query = {SELECT_INDEX, {.column = JOURNAL_NAME}, .limit = SHARDS_MAX};
    TRY(pager_select(&journal->pager, &journal->shards.links[0], &query));
    PAGE_EACH (found, &journal->pager) {
        struct journal_entry *entry = VEC_PUSH(&journal->stored);
        if (found->key.row.len != sizeof *entry)
            return FAIL(journal->diag, ERR_CORRUPT, "the record of the last transfer is damaged");
        memcpy(entry, found->key.row.data, sizeof *entry);
        if (entry->route.cargo.shard >= journal->shards.count ||
            (entry->source.kind == SOURCE_SHARD && entry->source.id >= journal->shards.count))
            return FAIL(journal->diag, ERR_CONFLICT,
                        "the transfer under way involves a shard that no --shard names");
        journal->source = entry->source;
        *VEC_PUSH(&journal->routes) = entry->route;
    }
    return OK;
}

enum err journal_open(struct journal *journal, const struct store_options *options,
                      struct diag *diag)
{
    *journal = (struct journal){.pager.diag = diag, .diag = diag, .holder = system_random() >> 1};
    TRY(shards_open(options, DB_CELLS, &journal->shards, diag));
    enum err err = take_lease(journal);
    if (err == OK)
        err = raise_epochs(journal);
    if (err == OK)
        err = load(journal);
    if (err != OK)
        journal_close(journal);
    return err;
}

static enum err rewrite(struct journal *journal)
{
    size_t old = journal->stored.len;
    ROUTE_EACH (route, journal)
        *VEC_PUSH(&journal->stored) = (struct journal_entry){journal->source, *route};

    struct journal_entry *entries = journal->stored.items;
    struct index_change changes[2 * SHARDS_MAX];
    for (size_t i = 0; i < journal->stored.len; i++)
        changes[i] = (struct index_change){
            JOURNAL_NAME, {(const char *)&entries[i], sizeof *entries}, .is_removal = i < old};
    enum err err = step(journal, LEASE_MS, changes, journal->stored.len);

    journal->stored.len = err == OK ? journal->routes.len : old;
    if (err == OK && old > 0)
        memmove(entries, entries + old, journal->stored.len * sizeof *entries);
    return err;
}

/* An update alone may be lost in a failover. A commit is not, nor is anything before it. */
enum err journal_save(struct journal *journal)
{
    TRY(rewrite(journal));
    return journal_commit(journal, 0, NULL);
}

enum err journal_keep(struct journal *journal)
{
    return system_steady_us() - journal->saved_us < RENEW_MS * 1000 ? OK : rewrite(journal);
}

enum err journal_clear(struct journal *journal)
{
    journal->routes.len = 0;
    return journal_save(journal);
}

enum err journal_amend(struct journal *journal, struct membership next)
{
    struct shard_link *link = &journal->shards.links[next.shard];
    next.epoch = link->membership.epoch + 1;
    enum err err = link->db->ops->set_membership(link->db, &next, journal->diag);
    if (err == OK)
        link->membership = next;
    return err == ERR_CONFLICT ? FAIL(journal->diag, err, RIVAL) : err;
}

enum err journal_commit(struct journal *journal, uint32_t shard, struct write *write)
{
    const struct shard_link *link = &journal->shards.links[shard];
    struct list writes;
    list_init(&writes);
    if (write != NULL)
        list_push(&writes, &write->link);
    enum err err = link->db->ops->commit(link->db, &writes, link->membership.epoch,
                                         system_epoch_ms(), journal->diag);
    return err == ERR_MOVED ? FAIL(journal->diag, ERR_CONFLICT, RIVAL) : err;
}

void journal_close(struct journal *journal)
{
    journal->diag = NULL; /* If this fails, the lease runs out by itself. */
    if (journal->saved_us != 0)
        (void)step(journal, 0, NULL, 0);
    free(journal->routes.items);
    free(journal->stored.items);
    pager_fini(&journal->pager);
    shards_close(&journal->shards);
}
