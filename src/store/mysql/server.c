#include "store/mysql/server.h"

/* MariaDB and older MySQL say "master" where newer MySQL says "source". */
#define SEMI_SYNC(name) "'rpl_semi_sync_master_" name "', 'rpl_semi_sync_source_" name "'"

static bool is(struct row row, const char *value)
{
    return slice_eq_nocase(row_bytes(row, 1), slice_of(value));
}

static bool is_named(struct row row, const char *ending)
{
    struct slice name = row_bytes(row, 0);
    size_t len = strlen(ending);
    return name.len >= len && strcmp(name.data + name.len - len, ending) == 0;
}

/* What the setting in this row should be, or NULL if it is fine. */
static const char *expected_of(struct row row, bool has_binlog, bool has_replicas)
{
    /* MariaDB's 3 syncs more often than 1. */
    if (is_named(row, "innodb_flush_log_at_trx_commit") && !is(row, "1") && !is(row, "3"))
        return "1, or a crash can lose commits";
    if (is_named(row, "innodb_flush_method") && (is(row, "nosync") || is(row, "littlesync")))
        return "a method that syncs, or a crash can lose commits";
    if (is_named(row, "sync_binlog") && has_binlog && !is(row, "1"))
        return "1, or a crash can lose commits";
    if (is_named(row, "binlog_format") && has_binlog && is(row, "STATEMENT"))
        return "ROW or MIXED";
    if (is_named(row, "max_allowed_packet") && row_number(row, 1) < SERVER_PACKET_MIN)
        return "at least 4M, to fit the largest cell";
    if (is_named(row, "_enabled") && has_replicas && !is(row, "ON"))
        return "ON, since replicas are listed";
    if (is_named(row, "_wait_point") && has_replicas && !is(row, "AFTER_SYNC"))
        return "AFTER_SYNC, since replicas are listed";
    return NULL;
}

enum err server_check_settings(struct session *session, struct diag *diag)
{
    buf_put(&session->sql,
            SLICE("SELECT @@log_bin; SHOW GLOBAL VARIABLES WHERE Variable_name IN ("
                  "'innodb_flush_log_at_trx_commit', 'innodb_flush_method', 'sync_binlog', "
                  "'binlog_format', 'max_allowed_packet', " SEMI_SYNC("enabled") ", " SEMI_SYNC(
                      "wait_point") ")"));
    TRY(session_send(session, diag));
    struct row row;
    bool has_binlog = session_next(session, &row) && row_number(row, 0) != 0;
    bool has_semi_sync = false;
    enum err err = OK;
    while (err == OK && session_next(session, &row)) {
        const char *expected = expected_of(row, has_binlog, server_has_replicas(session));
        if (expected != NULL)
            err = FAIL(diag, ERR_UNAVAILABLE, "%s is %s: expected %s", row.values[0], row.values[1],
                       expected);
        has_semi_sync |= is_named(row, "_wait_point");
    }
    TRY(session_finish(session, diag));
    if (err == OK && server_has_replicas(session) && !(has_binlog && has_semi_sync))
        return FAIL(diag, ERR_UNAVAILABLE, "replicas are listed, but the primary has no %s",
                    has_binlog ? "rpl_semi_sync_source plugin" : "log_bin");
    return err;
}

enum err server_read_semi_sync(struct session *session, struct semi_sync *out, struct diag *diag)
{
    *out = (struct semi_sync){0};
    buf_put(&session->sql, SLICE("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_%'"));
    TRY(session_send(session, diag));
    for (struct row row; session_next(session, &row);) {
        if (is_named(row, "_master_status") || is_named(row, "_source_status"))
            out->is_on = is(row, "ON");
        else if (is_named(row, "_yes_tx"))
            out->confirmed = row_number(row, 1);
        else if (is_named(row, "_no_tx"))
            out->unconfirmed = row_number(row, 1);
    }
    return session_finish(session, diag);
}

/* COMMIT succeeds just the same when the server has tired of waiting for a replica. It then counts
 * the commit as unconfirmed, which still shows if it has switched back on since. The counts do not
 * say whose commit that was, so any at all makes ours doubtful. */
enum err server_check_replicated(struct session *session, struct semi_sync *since,
                                 struct diag *diag)
{
    struct semi_sync before = *since;
    TRY(server_read_semi_sync(session, since, diag));
    if (before.is_on && since->is_on && since->unconfirmed == before.unconfirmed &&
        since->confirmed > before.confirmed)
        return OK;
    session_close(session); /* The replicas may have gone to another primary. */
    return FAIL(diag, ERR_UNAVAILABLE,
                "no replica has confirmed the commit: semi-sync has fallen back to asynchronous");
}
