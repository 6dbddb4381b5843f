#include "store/shards.h"

#include "base/mem.h"
#include "base/system.h"
#include "store/sqlite/sqlite.h"

static enum err connect_to(const struct store_options *options, const char *url, enum db_role role,
                           struct db *sibling, struct db **out, struct diag *diag)
{
    if (url != NULL)
        return mysql_open(url, &options->mysql, role, sibling, out, diag);
    return sqlite_open(&(struct sqlite_options){options->folder, SQLITE_GENERATION_CELLS}, role,
                       sibling, out, diag);
}

enum err shards_connect(const struct shards *shards, size_t shard, enum db_role role,
                        struct db **out, struct diag *diag)
{
    const struct shard_link *link = &shards->links[shard];
    return connect_to(&shards->options, link->url, role, link->db, out, diag);
}

enum err shard_refresh(struct shard_link *link, struct diag *diag)
{
    link->db->ops->end_snapshot(link->db);
    enum err err = link->db->ops->get_membership(link->db, &link->membership, diag);
    link->db->ops->end_snapshot(link->db);
    return err;
}

/* Another process may be doing the same. Whoever wins, we go on from what is stored. */
static enum err propose(struct shard_link *link, struct membership next, struct diag *diag)
{
    next.epoch = link->membership.epoch + 1;
    enum err err = link->db->ops->set_membership(link->db, &next, diag);
    return err == OK || err == ERR_CONFLICT ? shard_refresh(link, diag) : err;
}

/* What the listed shards say of their store. */
struct census {
    const struct shard_link *first; /* NULL if all are empty. */
    const struct shard_link *by_number[SHARDS_MAX];
    uint32_t needed;
    bool is_open;
};

static enum err take_census(const struct shards *shards, struct census *out, struct diag *diag)
{
    *out = (struct census){0};
    for (const struct shard_link *link = shards->links; link < shards->links + shards->count;
         link++) {
        const struct membership *membership = &link->membership;
        if (membership->store_id == 0)
            continue;
        if (out->first == NULL)
            out->first = link;
        if (membership->store_id != out->first->membership.store_id)
            return FAIL(diag, ERR_CONFLICT, "%s belongs to another store than %s", link->name.text,
                        out->first->name.text);
        if (membership->shard_count > SHARDS_MAX || membership->shard >= membership->shard_count)
            return FAIL(diag, ERR_CORRUPT, "%s has a damaged shard map", link->name.text);
        if (out->by_number[membership->shard] != NULL)
            return FAIL(diag, ERR_CONFLICT, "%s and %s are both shard %u", link->name.text,
                        out->by_number[membership->shard]->name.text, membership->shard);
        out->by_number[membership->shard] = link;
        out->needed = MAX(out->needed, membership->shard_count);
        out->is_open |= membership->epoch >= EPOCH_OPEN;
    }
    return OK;
}

static uint32_t first_missing(const struct census *census)
{
    uint32_t number = 0;
    while (number < census->needed && census->by_number[number] != NULL)
        number++;
    return number;
}

static enum err refuse_short_list(const struct census *census, struct diag *diag)
{
    return FAIL(diag, ERR_CONFLICT, "the store has %u shards, and no --shard is its shard %u",
                census->needed, first_missing(census));
}

static enum err enrol(struct shards *shards, struct shard_link *link, struct diag *diag)
{
    /* Another process may have founded the whole store since we looked at this one. */
    TRY(shard_refresh(link, diag));
    if (link->membership.store_id != 0)
        return OK;
    struct census census;
    TRY(take_census(shards, &census, diag));
    struct membership next = {system_random() | 1, .shard = (uint32_t)(link - shards->links),
                              .shard_count = (uint32_t)shards->count};
    if (census.first == NULL)
        return propose(link, next, diag);

    /* A founder's number is its place in the list, if that is free. */
    if (census.is_open || next.shard >= census.needed || census.by_number[next.shard] != NULL)
        next.shard = first_missing(&census);
    if (census.is_open && next.shard < census.needed)
        return refuse_short_list(&census, diag);
    next.store_id = census.first->membership.store_id;
    next.shard_count = MAX(census.needed, next.shard + 1);
    return propose(link, next, diag);
}

/* Processes that found a store at once must meet on the same database, whatever the order of their
 * lists, or each would begin a store of its own. So all go by name. */
static struct shard_link *next_to_enrol(const struct shards *shards)
{
    struct shard_link *next = NULL;
    for (struct shard_link *link = shards->links; link < shards->links + shards->count; link++)
        if (link->membership.store_id == 0 &&
            (next == NULL || strcmp(link->name.text, next->name.text) < 0))
            next = link;
    return next;
}

/* The founders share the buckets in equal runs. A shard that joined later starts with none: shard 0
 * does not count it until a move, and a move finds it open. */
static enum err open_for_writes(struct shard_link *link, uint32_t founders, struct diag *diag)
{
    struct membership next = link->membership;
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++)
        membership_set(&next, bucket, bucket * founders / BUCKETS == next.shard);
    return propose(link, next, diag);
}

static int compare_links(const void *left, const void *right)
{
    return (int)((const struct shard_link *)left)->membership.shard -
           (int)((const struct shard_link *)right)->membership.shard;
}

static enum err assemble(struct shards *shards, enum db_role role, struct diag *diag)
{
    struct shard_link *end = shards->links + shards->count;
    for (struct shard_link *link; (link = next_to_enrol(shards)) != NULL;) {
        if (role != DB_CELLS)
            return FAIL(diag, ERR_NOT_FOUND, "%s holds no store", link->name.text);
        TRY(enrol(shards, link, diag));
    }
    struct census census;
    TRY(take_census(shards, &census, diag));
    if (first_missing(&census) < census.needed)
        return refuse_short_list(&census, diag);

    qsort(shards->links, shards->count, sizeof *shards->links, compare_links);
    for (struct shard_link *link = shards->links; link < end && role == DB_CELLS; link++)
        if (link->membership.epoch == EPOCH_ENROLLED)
            TRY(open_for_writes(link, shards->links[0].membership.shard_count, diag));
    return OK;
}

/* The census would notice too, but only after an empty database had been enrolled. */
static enum err refuse_repeats(const struct store_options *options, struct diag *diag)
{
    for (size_t i = 0; i < options->shard_count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(options->shards[i], options->shards[j]) == 0)
                return FAIL(diag, ERR_CONFLICT, "--shard names %s twice",
                            mysql_name(options->shards[i]).text);
    return OK;
}

static enum err connect_all(struct shards *shards, enum db_role role, struct diag *diag)
{
    const struct store_options *options = &shards->options;
    if (options->shard_count > SHARDS_MAX)
        return FAIL(diag, ERR_INVALID, "--shard: expected at most %d", SHARDS_MAX);
    TRY(refuse_repeats(options, diag));
    while (shards->count < MAX(options->shard_count, 1)) {
        struct shard_link *link = &shards->links[shards->count];
        link->url = options->shard_count > 0 ? options->shards[shards->count] : NULL;
        link->name = link->url != NULL ? mysql_name(link->url) : (struct shard_name){"sqlite"};
        TRY(connect_to(options, link->url, role, NULL, &link->db, diag));
        shards->count++;
        TRY(shard_refresh(link, diag));
    }
    return OK;
}

enum err shards_open(const struct store_options *options, enum db_role role, struct shards *out,
                     struct diag *diag)
{
    *out = (struct shards){*options, mem_zalloc(options->shard_count, sizeof *out->links), 0};
    enum err err = connect_all(out, role, diag);
    if (err == OK)
        err = assemble(out, role, diag);
    if (err != OK)
        shards_close(out);
    return err;
}

void shards_close(struct shards *shards)
{
    for (size_t i = 0; i < shards->count; i++)
        shards->links[i].db->ops->close(shards->links[i].db);
    free(shards->links);
    *shards = (struct shards){0};
}
