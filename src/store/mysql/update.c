#include "store/mysql/update.h"

#include <inttypes.h>

#include "base/mem.h"
#include "store/mysql/server.h"

typedef VEC(const struct index_change *) changes;

static int compare_entries(const struct index_change *a, const struct index_change *b)
{
    int order = slice_compare(a->index, b->index);
    return order != 0 ? order : slice_compare(a->entry, b->entry);
}

static int compare_changes(const void *left, const void *right)
{
    const struct index_change *a = *(const struct index_change *const *)left;
    const struct index_change *b = *(const struct index_change *const *)right;
    int order = compare_entries(a, b);
    return order != 0 ? order : ORDER_OF(a, b);
}

/* Only the last change to an entry counts. What is left can go in any order, and so in a few
 * statements. */
static changes last_changes(const struct index_update *update)
{
    changes all = {0};
    for (size_t i = 0; i < update->count; i++)
        *VEC_PUSH(&all) = &update->changes[i];
    if (all.len > 1)
        qsort(all.items, all.len, sizeof(const struct index_change *), compare_changes);
    size_t kept = 0;
    for (size_t i = 0; i < all.len; i++)
        if (i + 1 == all.len || compare_entries(all.items[i], all.items[i + 1]) != 0)
            all.items[kept++] = all.items[i];
    all.len = kept;
    return all;
}

/* One statement for the removals among these changes, or one for the rest. */
static void put_changes(struct buf *sql, const struct index_change *const *items, size_t count,
                        bool is_removal)
{
    const char *lead = is_removal ? "DELETE e FROM index_entries AS e FORCE INDEX (PRIMARY) WHERE "
                                  : "INSERT IGNORE INTO index_entries (index_name, entry) VALUES ";
    size_t before = sql->len;
    for (size_t i = 0; i < count; i++) {
        if (items[i]->is_removal != is_removal)
            continue;
        ASSERT(items[i]->index.len <= INDEX_NAME_MAX && items[i]->entry.len <= INDEX_ENTRY_MAX);
        buf_printf(sql, "%s(%s", lead, is_removal ? "index_name=" : "");
        sql_put_bytes(sql, items[i]->index);
        buf_put(sql, is_removal ? SLICE(" AND entry=") : SLICE(","));
        sql_put_bytes(sql, items[i]->entry);
        buf_put_char(sql, ')');
        lead = is_removal ? " OR " : ",";
    }
    if (sql->len > before)
        buf_put_char(sql, ';');
}

/* Locks the follower's row, sets @may_apply, and moves the checkpoint. */
static void put_checkpoint(struct buf *sql, const struct index_update *update)
{
    buf_put(sql, SLICE("SET @follower = "));
    sql_put_bytes(sql, update->follower);
    buf_printf(sql,
               "; INSERT INTO checkpoints (follower) VALUES (@follower)"
               " ON DUPLICATE KEY UPDATE follower = follower;"
               "SELECT @may_apply AND added_id = %" PRIu64 " AND (holder = %" PRIu64
               " OR lease_until <= UTC_TIMESTAMP(3)) INTO @may_apply"
               " FROM checkpoints WHERE follower = @follower FOR UPDATE;"
               "UPDATE checkpoints SET added_id = %" PRIu64 ", fingerprint = %" PRIu32
               ", holder = %" PRIu64 ", lease_until = UTC_TIMESTAMP(3) + INTERVAL %" PRIu32
               "000 MICROSECOND WHERE follower = @follower;",
               update->from.added_id, update->holder, update->to.added_id, update->to.fingerprint,
               update->holder, update->lease_ms);
}

static enum err apply(struct session *session, const struct index_update *update,
                      const changes *last, struct diag *diag)
{
    struct buf *sql = &session->sql;
    /* Otherwise removing an absent entry locks the gap, and followers deadlock on each other's. */
    buf_put(sql, SLICE("SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
                       "SET @is_writable = " SQL_IS_WRITABLE "; SET @may_apply = @is_writable;"));
    if (update->follower.len > 0)
        put_checkpoint(sql, update);
    for (size_t i = 0; i < last->len; i += KEYS_PER_STATEMENT) {
        /* So huge an update takes more round trips, but holds up only its own follower. */
        if (sql->len > SERVER_PACKET_MIN / 2)
            TRY(session_run(session, diag));
        put_changes(sql, last->items + i, MIN(last->len - i, KEYS_PER_STATEMENT), true);
        put_changes(sql, last->items + i, MIN(last->len - i, KEYS_PER_STATEMENT), false);
    }
    if (update->is_last)
        buf_put(sql, SLICE("DELETE FROM checkpoints WHERE follower = @follower;"));
    buf_put(sql, SLICE("SET @end = IF(@may_apply, 'COMMIT', 'ROLLBACK');" SQL_END));
    buf_put(sql, SLICE("SELECT @is_writable, @may_apply"));

    uint64_t outcome[2];
    TRY(session_ask(session, outcome, ARRAY_LEN(outcome), diag));
    if (!outcome[0])
        return session_leave_demoted(session, diag);
    return outcome[1] ? OK : FAIL(diag, ERR_CONFLICT, "the checkpoint has moved, or is leased");
}

enum err link_update(struct mysql_link *link, const struct index_update *update, struct diag *diag)
{
    TRY(link_prepare(link, diag));
    changes last = last_changes(update);
    enum err err = apply(&link->session, update, &last, diag);
    free(last.items);
    return err;
}
