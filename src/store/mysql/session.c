#include "store/mysql/session.h"

#include <errno.h>
#include <fcntl.h>
#include <mysql.h>
#include <poll.h>
#include <stdlib.h>

#include "base/system.h"

/* After this much silence, we ask whether the server is there at all. */
enum { SILENCE_MS = 400 };

/* We rely on nothing that the server's defaults could change. In the binary character set and
 * without backslash escapes, a quote is the only byte that a literal treats specially. */
static const char setup[] =
    "SET NAMES binary;"
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES,NO_ENGINE_SUBSTITUTION',"
    " autocommit = 0, completion_type = 'NO_CHAIN', time_zone = '+00:00', unique_checks = 1,"
    " sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615,"
    " wait_timeout = 28800, innodb_lock_wait_timeout = 3;"
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
    "SELECT @@max_allowed_packet";

/* The connector gives its hook no context. */
static _Thread_local const struct session *current;

static bool is_ready(int fd, short events, int timeout_ms)
{
    struct pollfd watched = {.fd = fd, .events = events};
    int count;
    do
        count = poll(&watched, 1, timeout_ms);
    while (count < 0 && errno == EINTR);
    return count > 0;
}

/* The connector calls this where it would block. No one time-out can tell a stopped server from
 * one that is busy with our commit, but a second connection can. */
static int await_server(my_socket fd, my_bool is_read, int timeout_ms)
{
    (void)timeout_ms;
    short events = is_read ? POLLIN : POLLOUT;
    int64_t deadline_us = system_steady_us() + (int64_t)current->patience_ms * 1000;
    while (!is_ready(fd, events, SILENCE_MS))
        if (system_steady_us() > deadline_us || !dial_is_alive(&current->dialler, current->host))
            return is_ready(fd, events, 0);
    return 1;
}

void session_close(struct session *session)
{
    if (session->handle == NULL)
        return;
    current = session;
    if (mysql_errno(session->handle) != 0)
        mariadb_cancel(session->handle); /* So that no goodbye waits for a dead server. */
    mysql_close(session->handle);
    session->handle = NULL;
    session->is_reply_due = false;
}

enum err session_leave_demoted(struct session *session, struct diag *diag)
{
    session_close(session);
    return FAIL(diag, ERR_UNAVAILABLE, "the primary has become read-only");
}

static enum err fail(struct session *session, struct diag *diag)
{
    session->last_error = mysql_errno(session->handle);
    diag_set(diag, "%s", mysql_error(session->handle));
    session_close(session);
    return ERR_UNAVAILABLE;
}

enum err session_open(struct session *session, struct diag *diag)
{
    session_close(session);
    enum err err = dial_primary(&session->dialler, &session->handle, &session->host, diag);
    *session->primary = err == OK ? session->host : NO_HOST;
    TRY(err);
    mysql_optionsv(session->handle, MARIADB_OPT_IO_WAIT, await_server);
    /* Under TLS the connector would block in the kernel first, and only then call the hook. */
    my_socket fd = mysql_get_socket(session->handle);
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);

    uint64_t packet_max = session->packet_max = sizeof setup + 1;
    session->sql.len = 0;
    buf_put(&session->sql, slice_of(setup));
    TRY(session_ask(session, &packet_max, 1, diag));
    session->packet_max = packet_max - 1; /* The command takes a byte. */
    return OK;
}

static bool take_due_reply(struct session *session)
{
    current = session;
    bool is_due = session->is_reply_due;
    session->is_reply_due = false;
    return !is_due || mysql_read_query_result(session->handle) == 0;
}

bool session_is_sound(struct session *session)
{
    /* A server that speaks unasked is hanging up. */
    return session->handle != NULL && session->host == *session->primary &&
           take_due_reply(session) && !is_ready(mysql_get_socket(session->handle), POLLIN, 0);
}

MYSQL *session_lend(struct session *session)
{
    current = session;
    return session->handle;
}

void session_roll_back(struct session *session)
{
    if (session->handle == NULL || session->is_reply_due)
        return;
    current = session;
    session->is_reply_due = true;
    if (mysql_send_query(session->handle, "ROLLBACK", strlen("ROLLBACK")) != 0)
        (void)fail(session, NULL);
}

enum err session_send(struct session *session, struct diag *diag)
{
    struct slice sql = buf_slice(&session->sql);
    session->sql.len = 0;
    if (sql.len >= session->packet_max) {
        session_close(session);
        return FAIL(diag, ERR_TOO_LARGE, "%zu bytes of SQL are past max_allowed_packet", sql.len);
    }
    if (session->handle == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "the connection is lost");
    if (!take_due_reply(session) || mysql_real_query(session->handle, sql.data, sql.len) != 0)
        return fail(session, diag);
    session->rows = mysql_use_result(session->handle);
    return OK;
}

bool session_next(struct session *session, struct row *out)
{
    MYSQL *handle = session->handle;
    for (;;) {
        if (session->rows != NULL && (out->values = mysql_fetch_row(session->rows)) != NULL) {
            out->lengths = mysql_fetch_lengths(session->rows);
            return true;
        }
        mysql_free_result(session->rows);
        session->rows = NULL;
        if (mysql_errno(handle) != 0 || mysql_next_result(handle) != 0)
            return false;
        session->rows = mysql_use_result(handle);
    }
}

enum err session_finish(struct session *session, struct diag *diag)
{
    for (struct row row; session_next(session, &row);)
        continue;
    return mysql_errno(session->handle) == 0 ? OK : fail(session, diag);
}

enum err session_run(struct session *session, struct diag *diag)
{
    TRY(session_send(session, diag));
    return session_finish(session, diag);
}

enum err session_ask(struct session *session, uint64_t *numbers, size_t count, struct diag *diag)
{
    TRY(session_send(session, diag));
    struct row row;
    bool has_row = session_next(session, &row);
    for (size_t i = 0; i < count; i++)
        numbers[i] = has_row ? row_number(row, i) : 0;
    return session_finish(session, diag);
}

uint64_t row_number(struct row row, size_t field)
{
    return row.values[field] != NULL ? strtoull(row.values[field], NULL, 10) : 0;
}

void sql_put_bytes(struct buf *sql, struct slice bytes)
{
    buf_put_char(sql, '\'');
    for (const char *quote; bytes.len > 0 && (quote = memchr(bytes.data, '\'', bytes.len));) {
        size_t len = (size_t)(quote - bytes.data) + 1;
        buf_put(sql, (struct slice){bytes.data, len});
        buf_put_char(sql, '\'');
        bytes = (struct slice){bytes.data + len, bytes.len - len};
    }
    buf_put(sql, bytes);
    buf_put_char(sql, '\'');
}
