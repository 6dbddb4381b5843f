#include "export/binlog.h"

#include <mysql.h>
#include <mysqld_error.h>

/* It needs mysql.h first. */
#include <mariadb_rpl.h>

#include "base/mem.h"
#include "base/system.h"
#include "store/mysql/session.h"

enum { HEADER_BYTES = 19, CHECKSUM_BYTES = 4, MYSQL_8_2 = 80200 };

/* Many heartbeats, yet less than a lease. */
enum { PATIENCE_MS = 2000 };

struct binlog {
    struct session session;
    atomic_int primary;
    MARIADB_RPL *stream;
    struct buf database;
    struct binlog_rows rows;
};

/* Under these, the binlog has no plain row events. */
static enum err check_settings(struct session *session, struct diag *diag)
{
    buf_put(&session->sql,
            SLICE("SHOW GLOBAL VARIABLES WHERE Variable_name = 'log_bin' AND Value = 'OFF'"
                  " OR Variable_name = 'binlog_format' AND Value <> 'ROW'"
                  " OR Variable_name IN ('log_bin_compress', 'binlog_transaction_compression')"
                  " AND Value = 'ON'"));
    TRY(session_send(session, diag));
    struct row row;
    enum err err = OK;
    if (session_next(session, &row))
        err = FAIL(diag, ERR_FORBIDDEN, "%s is %s", row.values[0], row.values[1]);
    TRY(session_finish(session, diag));
    return err;
}

/* Learns how the server spells the database, and where its binlog ends. */
static enum err find_end(struct binlog *binlog, struct diag *diag)
{
    struct session *session = &binlog->session;
    bool has_new_words = !mariadb_connection(session->handle) &&
                         mysql_get_server_version(session->handle) >= MYSQL_8_2;
    buf_printf(&session->sql, "SELECT DATABASE(); SHOW %s STATUS",
               has_new_words ? "BINARY LOG" : "MASTER");
    TRY(session_send(session, diag));
    struct row row;
    if (session_next(session, &row))
        buf_put(&binlog->database, row_bytes(row, 0));
    binlog->rows.database = buf_slice(&binlog->database);
    if (session_next(session, &row)) {
        mariadb_rpl_optionsv(binlog->stream, MARIADB_RPL_FILENAME, row.values[0], (size_t)0);
        mariadb_rpl_optionsv(binlog->stream, MARIADB_RPL_START, (unsigned long)row_number(row, 1));
    }
    return session_finish(session, diag);
}

/* A replica says what it understands in variables. We do not claim semi-sync, since a cell that
 * only we have is not safe. */
static enum err introduce(struct session *session, struct diag *diag)
{
    buf_printf(&session->sql,
               "SET @master_binlog_checksum = @@global.binlog_checksum,"
               " @source_binlog_checksum = @@global.binlog_checksum,"
               " @master_heartbeat_period = %d000000, @source_heartbeat_period = %d000000,"
               " @mariadb_slave_capability = 4",
               BINLOG_HEARTBEAT_MS, BINLOG_HEARTBEAT_MS);
    return session_run(session, diag);
}

static enum err fail(struct binlog *binlog, struct diag *diag)
{
    MYSQL *handle = binlog->session.handle;
    binlog->session.last_error = mysql_errno(handle);
    const char *why =
        mysql_errno(handle) != 0 ? mysql_error(handle) : mariadb_rpl_error(binlog->stream);
    return FAIL(diag, ERR_UNAVAILABLE, "%s", why[0] != '\0' ? why : "the server has ended it");
}

static enum err subscribe(struct binlog *binlog, struct diag *diag)
{
    struct session *session = &binlog->session;
    TRY(session_open(session, diag));
    TRY(check_settings(session, diag));
    TRY(introduce(session, diag));
    binlog->stream = mariadb_rpl_init(session_lend(session));
    if (binlog->stream == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "%s", mysql_error(session->handle));
    TRY(find_end(binlog, diag));

    /* The server drops a replica when another comes with its id, so keep clear of the usual. */
    mariadb_rpl_optionsv(binlog->stream, MARIADB_RPL_SERVER_ID,
                         (unsigned)system_random() | 1U << 31);
    mariadb_rpl_optionsv(binlog->stream, MARIADB_RPL_VERIFY_CHECKSUM, 1U);
    if (mariadb_rpl_open(binlog->stream) != 0)
        return fail(binlog, diag);
    return binlog_read(binlog, diag); /* A refusal comes in place of the first event. */
}

enum err binlog_open(const char *url, const struct mysql_options *options, struct binlog **out,
                     struct diag *diag)
{
    struct binlog *binlog = NEW(struct binlog);
    binlog->session.patience_ms = PATIENCE_MS;
    binlog->session.primary = &binlog->primary;
    enum err err = dialler_init(&binlog->session.dialler, url, options, diag);
    if (err == OK)
        err = subscribe(binlog, diag);
    if (binlog->session.last_error == ER_SPECIFIC_ACCESS_DENIED_ERROR)
        err =
            FAIL(diag, ERR_FORBIDDEN, "the account needs REPLICATION SLAVE and REPLICATION CLIENT");
    if (err == OK)
        *out = binlog;
    else
        binlog_close(binlog);
    return err;
}

void binlog_close(struct binlog *binlog)
{
    mariadb_rpl_close(binlog->stream);
    session_close(&binlog->session);
    buf_fini(&binlog->session.sql);
    binlog_rows_fini(&binlog->rows);
    buf_fini(&binlog->database);
    free(binlog);
}

enum err binlog_read(struct binlog *binlog, struct diag *diag)
{
    session_lend(&binlog->session);
    MARIADB_RPL_EVENT *event = mariadb_rpl_fetch(binlog->stream, NULL);
    if (event == NULL)
        return fail(binlog, diag);
    size_t start = event->raw_data_ofs + HEADER_BYTES;
    size_t end = event->raw_data_size - (binlog->stream->use_checksum ? CHECKSUM_BYTES : 0);
    struct slice body = {(const char *)event->raw_data + start, MAX(end, start) - start};
    enum err err = binlog_rows_take(&binlog->rows, event->event_type, body, diag);
    mariadb_free_rpl_event(event);
    return err;
}

struct binlog_rows *binlog_rows_of(struct binlog *binlog)
{
    return &binlog->rows;
}
