#include "store/mysql/mysql.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/mem.h"
#include "store/mysql/commit.h"
#include "store/mysql/head.h"
#include "store/mysql/select.h"
#include "store/mysql/server.h"
#include "store/mysql/update.h"

/* Enough for the usual page of the feed to be one query from the start. */
enum { FIRST_PAGE_ROWS = 128, ERASED_PER_TRANSACTION = 1024 };

static struct mysql_link *link_of(struct db *db)
{
    return CONTAINER_OF(db, struct mysql_link, db);
}

/* Says in the message which shard has failed. */
static enum err blame(struct db *db, enum err err, struct diag *diag)
{
    if (err != OK && diag != NULL) {
        struct diag reason = *diag;
        diag_set(diag, "%s: %s", link_of(db)->name.text, reason.text);
    }
    return err;
}

static enum err commit(struct db *db, struct list *writes, uint64_t epoch, int64_t now_ms,
                       struct diag *diag)
{
    return blame(db, link_commit(link_of(db), writes, epoch, now_ms, diag), diag);
}

static enum err update(struct db *db, const struct index_update *step, struct diag *diag)
{
    return blame(db, link_update(link_of(db), step, diag), diag);
}

static enum err select_cells(struct db *db, const struct query *query, db_visit *visit,
                             void *context, struct diag *diag)
{
    return blame(db, link_select(link_of(db), query, visit, context, diag), diag);
}

static enum err read_head_row(struct mysql_link *link, struct diag *diag)
{
    TRY(head_begin_read(link, diag));
    if (link->is_in_snapshot)
        return OK;
    TRY(head_send_read(link, diag));
    return session_finish(&link->session, diag);
}

/* Whoever changes memberships builds on those that it reads: it opens a bucket on one shard because
 * another has given it up. So a writer is told only of a membership that a replica has. A reader
 * may run ahead, since a bucket's cells are on both shards while it changes hands. */
static enum err read_membership(struct mysql_link *link, struct diag *diag)
{
    for (;;) {
        TRY(read_head_row(link, diag));
        uint64_t epoch = link->head.membership.epoch;
        if (link->role != DB_CELLS || !server_has_replicas(&link->session) ||
            epoch == link->confirmed_epoch)
            return OK;
        enum err err = head_write(link, &(struct head_write){.epoch = epoch}, diag);
        if (err == OK)
            link->confirmed_epoch = epoch;
        else if (err != ERR_MOVED)
            return err;
    }
}

static enum err get_membership(struct db *db, struct membership *out, struct diag *diag)
{
    TRY(blame(db, read_membership(link_of(db), diag), diag));
    *out = link_of(db)->head.membership;
    return OK;
}

static void end_snapshot(struct db *db)
{
    link_end_snapshot(link_of(db));
}

static void put_membership(struct buf *sql, const void *context)
{
    const struct membership *next = context;
    buf_printf(sql,
               "UPDATE schemaless_head SET store_id = %" PRIu64 ", epoch = %" PRIu64
               ", shard = %" PRIu32 ", shard_count = %" PRIu32 ", buckets = ",
               next->store_id, next->epoch, next->shard, next->shard_count);
    sql_put_bytes(sql, (struct slice){(const char *)next->buckets, sizeof next->buckets});
    buf_put(sql, SLICE(" WHERE id = 1;"));
}

static enum err set_membership(struct db *db, const struct membership *next, struct diag *diag)
{
    struct mysql_link *link = link_of(db);
    struct head_write write = {next->epoch - 1, .put = put_membership, .context = next};
    enum err err = head_write(link, &write, diag);
    if (err == OK) {
        link->head.membership = *next;
        link->confirmed_epoch = next->epoch;
    }
    return blame(db, err == ERR_MOVED ? ERR_CONFLICT : err, diag);
}

struct erasure {
    const uint64_t *added_ids;
    size_t count;
};

static void put_erasure(struct buf *sql, const void *context)
{
    const struct erasure *erasure = context;
    buf_put(sql, SLICE("DELETE FROM schemaless_cells WHERE added_id IN "));
    for (size_t i = 0; i < erasure->count; i++)
        buf_printf(sql, "%c%" PRIu64, i == 0 ? '(' : ',', erasure->added_ids[i]);
    buf_put(sql, SLICE(");"));
}

static enum err erase(struct db *db, uint64_t epoch, const uint64_t *added_ids, size_t count,
                      struct diag *diag)
{
    enum err err = OK;
    for (size_t i = 0; i < count && err == OK; i += ERASED_PER_TRANSACTION) {
        struct erasure some = {added_ids + i, MIN(count - i, ERASED_PER_TRANSACTION)};
        err = head_write(link_of(db),
                         &(struct head_write){epoch, .put = put_erasure, .context = &some}, diag);
    }
    return blame(db, err, diag);
}

static void close_db(struct db *db)
{
    struct mysql_link *link = link_of(db);
    session_close(&link->session);
    buf_fini(&link->session.sql);
    body_codec_fini(&link->codec);
    free(link);
}

enum err mysql_open(const char *url, const struct mysql_options *options, enum db_role role,
                    struct db *sibling, struct db **out, struct diag *diag)
{
    static const struct db_ops ops = {
        .commit = commit,
        .update = update,
        .select = select_cells,
        .get_membership = get_membership,
        .end_snapshot = end_snapshot,
        .set_membership = set_membership,
        .erase = erase,
        .close = close_db,
    };
    struct mysql_link *link = NEW(struct mysql_link);
    link->db.ops = &ops;
    link->role = role;
    link->name = mysql_name(url);
    link->page_rows = FIRST_PAGE_ROWS;
    link->session.patience_ms = SESSION_PATIENCE_MS;
    link->session.primary = sibling != NULL ? link_of(sibling)->session.primary : &link->primary;

    enum err err = dialler_init(&link->session.dialler, url, options, diag);
    if (err == OK)
        err = blame(&link->db, read_head_row(link, diag), diag);
    link_end_snapshot(link);
    if (err == OK)
        *out = &link->db;
    else
        close_db(&link->db);
    return err;
}

struct shard_name mysql_name(const char *url)
{
    struct shard_name name = {"a malformed --shard"};
    struct mysql_url parts;
    if (mysql_url_parse(url, &parts, NULL) != OK)
        return name;
    /* Shards often share their hosts, so it is the list of those that we cut short. */
    int database_len = (int)MIN(strlen(parts.database), sizeof name.text / 2);
    int hosts_len = MIN((int)parts.host_list.len, (int)sizeof name.text - 2 - database_len);
    snprintf(name.text, sizeof name.text, "%.*s/%.*s", hosts_len, parts.host_list.data,
             database_len, parts.database);
    return name;
}
