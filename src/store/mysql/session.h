/* A session with a shard's primary: write a script of SQL, send it, and read its rows.
 *
 * A script is one round trip. Any failure closes the session, which rolls back what it began. */
#pragma once

#include <stdatomic.h>

#include "store/mysql/dial.h"

/* How long a server that still takes logins may work on a statement. A commit of our largest size
 * needs a fraction of the first; a server under load may take long over a new table. */
enum { SESSION_PATIENCE_MS = 10000, SESSION_DDL_PATIENCE_MS = 120000 };

/* Where a session is, when it is nowhere. */
enum { NO_HOST = -1 };

struct session {
    struct dialler dialler;
    struct buf sql;
    int patience_ms;
    size_t packet_max;   /* A script must be shorter. */
    unsigned last_error; /* The server's or the connector's number for it. */

    /* The primary, as last found by any of the shard's sessions. They all follow it, so that an
     * idle one cannot go on reading from a primary that has been replaced. */
    atomic_int *primary;
    int host;

    struct st_mysql *handle;
    struct st_mysql_res *rows;
    bool is_reply_due;
};

struct row {
    char **values; /* Each ends in a NUL, or is NULL. */
    const unsigned long *lengths;
};

/* False if it is closed, if the server has closed it, or if the primary is now another. */
bool session_is_sound(struct session *session);

enum err session_open(struct session *session, struct diag *diag);
void session_close(struct session *session);

/* Closes a session whose server is no longer writable, and words the failure. */
enum err session_leave_demoted(struct session *session, struct diag *diag);

/* Sends `sql`, and empties it. ERR_TOO_LARGE if it is past `packet_max`. After OK, take any number
 * of rows, which come from all its statements in turn, and then finish. */
enum err session_send(struct session *session, struct diag *diag);
bool session_next(struct session *session, struct row *out);
enum err session_finish(struct session *session, struct diag *diag);

/* All three at once, for a script whose rows do not matter, or are one row of numbers. */
enum err session_run(struct session *session, struct diag *diag);
enum err session_ask(struct session *session, uint64_t *numbers, size_t count, struct diag *diag);

/* The handle, for the connector's other calls. They wait as ours do, until this thread next uses
 * another session. */
struct st_mysql *session_lend(struct session *session);

/* Ends the transaction without waiting for the answer. */
void session_roll_back(struct session *session);

static inline struct slice row_bytes(struct row row, size_t field)
{
    return (struct slice){row.values[field], row.lengths[field]};
}

/* NULL is 0. */
uint64_t row_number(struct row row, size_t field);

/* A literal that means exactly these bytes. */
void sql_put_bytes(struct buf *sql, struct slice bytes);
