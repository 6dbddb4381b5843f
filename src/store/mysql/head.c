#include "store/mysql/head.h"

#include <inttypes.h>

#include "store/mysql/server.h"

enum err head_begin_read(struct mysql_link *link, struct diag *diag)
{
    if (link->is_in_snapshot && link->session.handle != NULL)
        return OK;
    TRY(link_prepare(link, diag));
    buf_put(&link->session.sql,
            SLICE("SELECT " SQL_IS_WRITABLE ", last_id, confirmed_id, store_id, epoch, shard,"
                  " shard_count, buckets FROM schemaless_head WHERE id = 1;"));
    return OK;
}

static enum err take_head(struct row row, struct head *known, struct diag *diag)
{
    struct head head = {row_number(row, 1), row_number(row, 2),
                        .membership = {row_number(row, 3), row_number(row, 4),
                                       (uint32_t)row_number(row, 5), (uint32_t)row_number(row, 6)}};
    struct slice buckets = row_bytes(row, 7);
    memcpy(head.membership.buckets, buckets.data, MIN(buckets.len, sizeof head.membership.buckets));

    if (known->membership.store_id != 0 &&
        (head.membership.store_id != known->membership.store_id ||
         head.membership.shard != known->membership.shard))
        return FAIL(diag, ERR_UNAVAILABLE, "the database is now another shard");
    /* A new primary can have cells that we have read, but not yet the mark that let us. */
    if (head.confirmed_id < MIN(known->confirmed_id, head.last_id))
        return FAIL(diag, ERR_UNAVAILABLE, "the primary has yet to confirm its last cells");
    *known = head;
    return OK;
}

enum err head_send_read(struct mysql_link *link, struct diag *diag)
{
    struct session *session = &link->session;
    TRY(session_send(session, diag));
    if (link->is_in_snapshot)
        return OK;
    struct row row;
    bool has_head = session_next(session, &row);
    if (has_head && row_number(row, 0) == 0) {
        TRY(session_finish(session, diag));
        return session_leave_demoted(session, diag);
    }
    enum err err = has_head ? take_head(row, &link->head, diag)
                            : FAIL(diag, ERR_UNAVAILABLE, "the head row is missing");
    link->is_in_snapshot = err == OK;
    if (err == OK)
        return OK;
    TRY(session_finish(session, diag));
    session_close(session);
    return err;
}

enum outcome { IS_WRITABLE, IS_CURRENT, HAS_COMMITTED, LAST_ID, CONFIRMED_ID, OUTCOME_FIELDS };

/* No statement here fails in the ordinary course, as that would leave the rest undone and the head
 * locked. `writes` makes every commit change the row, and so gives a replica something to confirm.
 */
static void put_transaction(struct mysql_link *link, const struct head_write *write)
{
    struct buf *sql = &link->session.sql;
    const struct membership *known = &link->head.membership;
    buf_printf(sql,
               "SET @is_current = 0; SELECT " SQL_IS_WRITABLE
               ", (epoch, store_id, shard) = (%" PRIu64 ", %" PRIu64 ", %" PRIu32
               "), last_id, confirmed_id"
               " INTO @is_writable, @is_current, @last_id, @confirmed_id"
               " FROM schemaless_head WHERE id = 1 FOR UPDATE;"
               "UPDATE schemaless_head SET writes = writes + 1, last_id = @last_id + %zu",
               write->epoch, known->store_id, known->shard, write->cell_count);
    if (!server_has_replicas(&link->session))
        buf_printf(sql, ", confirmed_id = @last_id + %zu", write->cell_count);
    buf_put(sql, SLICE(" WHERE id = 1;"));
    if (write->put != NULL)
        write->put(sql, write->context);
    buf_put(sql, SLICE("SET @end = IF(@is_writable AND @is_current"));
    if (write->cell_count > 0)
        buf_printf(sql, " AND ROW_COUNT() = %zu", write->cell_count);
    buf_put(sql, SLICE(", 'COMMIT', 'ROLLBACK');" SQL_END));
    buf_put(sql,
            SLICE("SELECT @is_writable, @is_current, @end = 'COMMIT', @last_id, @confirmed_id"));
}

/* The mark is confirmed in its turn, or a failover could hide cells that we have acknowledged. */
static enum err raise_mark(struct session *session, uint64_t confirmed_id, struct semi_sync *since,
                           struct diag *diag)
{
    buf_printf(&session->sql,
               "UPDATE schemaless_head SET writes = writes + 1,"
               " confirmed_id = GREATEST(confirmed_id, %" PRIu64 ") WHERE id = 1; COMMIT",
               confirmed_id);
    TRY(session_run(session, diag));
    return server_check_replicated(session, since, diag);
}

enum err head_write(struct mysql_link *link, struct head_write *write, struct diag *diag)
{
    struct session *session = &link->session;
    struct semi_sync since = {0};
    TRY(link_prepare(link, diag));
    if (server_has_replicas(session))
        TRY(server_read_semi_sync(session, &since, diag));

    uint64_t outcome[OUTCOME_FIELDS];
    put_transaction(link, write);
    TRY(session_ask(session, outcome, OUTCOME_FIELDS, diag));
    if (!outcome[IS_WRITABLE])
        return session_leave_demoted(session, diag);
    if (!outcome[IS_CURRENT])
        return FAIL(diag, ERR_MOVED, "the shard's epoch is not %" PRIu64, write->epoch);
    if (!outcome[HAS_COMMITTED])
        return FAIL(diag, ERR_CONFLICT, "a key is taken");

    write->first_id = outcome[LAST_ID] + 1;
    if (!server_has_replicas(session))
        return OK;
    TRY(server_check_replicated(session, &since, diag));
    uint64_t last_id = outcome[LAST_ID] + write->cell_count;
    return last_id > outcome[CONFIRMED_ID] ? raise_mark(session, last_id, &since, diag) : OK;
}
