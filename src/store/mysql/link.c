#include "store/mysql/link.h"

#include <inttypes.h>
#include <mysqld_error.h>

#include "base/system.h"
#include "store/mysql/server.h"

#define TABLE(name, columns)                                                                       \
    "CREATE TABLE IF NOT EXISTS " name " (" columns ") ENGINE = InnoDB ROW_FORMAT = DYNAMIC;"

enum { FORMAT = 1, RECHECK_US = 1000000 };

/* The head comes last, so that where it exists, all do. Every key is VARBINARY, since collations
 * ignore case or trailing spaces; DATETIME outlasts TIMESTAMP's 2038. */
static const char *const tables[] = {
    TABLE("schemaless_cells", "added_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,"
                              "row_key VARBINARY(64) NOT NULL,"
                              "column_name VARBINARY(64) NOT NULL,"
                              "ref_key BIGINT UNSIGNED NOT NULL,"
                              "body MEDIUMBLOB NOT NULL,"
                              "is_deleted TINYINT UNSIGNED NOT NULL,"
                              "created_at DATETIME(3) NOT NULL,"
                              "is_copy TINYINT UNSIGNED NOT NULL DEFAULT 0,"
                              "UNIQUE KEY uq_cell (row_key, column_name, ref_key)"),
    TABLE("index_entries", "index_name VARBINARY(64) NOT NULL,"
                           "entry VARBINARY(1024) NOT NULL,"
                           "PRIMARY KEY (index_name, entry)"),
    TABLE("checkpoints", "follower VARBINARY(255) NOT NULL PRIMARY KEY,"
                         "added_id BIGINT UNSIGNED NOT NULL DEFAULT 0,"
                         "fingerprint INT UNSIGNED NOT NULL DEFAULT 0,"
                         "holder BIGINT UNSIGNED NOT NULL DEFAULT 0,"
                         "lease_until DATETIME(3) NOT NULL DEFAULT '1970-01-01'"),
    TABLE("schemaless_head", "id TINYINT UNSIGNED NOT NULL PRIMARY KEY,"
                             "format INT UNSIGNED NOT NULL,"
                             "last_id BIGINT UNSIGNED NOT NULL DEFAULT 0,"
                             "confirmed_id BIGINT UNSIGNED NOT NULL DEFAULT 0,"
                             "writes BIGINT UNSIGNED NOT NULL DEFAULT 0,"
                             "store_id BIGINT UNSIGNED NOT NULL DEFAULT 0,"
                             "epoch BIGINT UNSIGNED NOT NULL DEFAULT 0,"
                             "shard INT UNSIGNED NOT NULL DEFAULT 0,"
                             "shard_count INT UNSIGNED NOT NULL DEFAULT 0,"
                             "buckets VARBINARY(512) NOT NULL DEFAULT ''"),
};

static enum err create_tables(struct session *session, struct diag *diag)
{
    for (size_t i = 0; i < ARRAY_LEN(tables); i++)
        buf_put(&session->sql, slice_of(tables[i]));
    buf_printf(&session->sql,
               "INSERT INTO schemaless_head (id, format) VALUES (1, %d) "
               "ON DUPLICATE KEY UPDATE id = 1; COMMIT",
               FORMAT);
    session->patience_ms = SESSION_DDL_PATIENCE_MS;
    enum err err = session_run(session, diag);
    session->patience_ms = SESSION_PATIENCE_MS;
    return err;
}

/* Gives 0 for a database that has no head row. */
static enum err read_format(struct session *session, uint64_t *format, struct diag *diag)
{
    buf_put(&session->sql, SLICE("SELECT format FROM schemaless_head; ROLLBACK"));
    enum err err = session_ask(session, format, 1, diag);
    if (err == OK || session->last_error != ER_NO_SUCH_TABLE)
        return err;
    *format = 0;
    return session_open(session, diag);
}

static enum err check_settings(struct mysql_link *link, struct diag *diag)
{
    if (link->role != DB_CELLS || system_steady_us() - link->checked_us < RECHECK_US)
        return OK;
    TRY(server_check_settings(&link->session, diag));
    link->checked_us = system_steady_us();
    return OK;
}

static enum err connect_anew(struct mysql_link *link, struct diag *diag)
{
    uint64_t format;
    TRY(session_open(&link->session, diag));
    TRY(read_format(&link->session, &format, diag));
    if (format != 0 && format != FORMAT)
        return FAIL(diag, ERR_CORRUPT, "the store has format %" PRIu64 ", and this Hailer knows %d",
                    format, FORMAT);
    /* Tables that vanish while we serve are a disaster, which empty ones would hide. */
    if (format == 0 && (link->role != DB_CELLS || link->head.membership.store_id != 0))
        return FAIL(diag, ERR_NOT_FOUND, "the database holds no store");

    link->checked_us = system_steady_us() - RECHECK_US;
    TRY(check_settings(link, diag));
    return format == 0 ? create_tables(&link->session, diag) : OK;
}

enum err link_prepare(struct mysql_link *link, struct diag *diag)
{
    link_end_snapshot(link);
    bool is_sound = session_is_sound(&link->session);
    enum err err = is_sound ? check_settings(link, diag) : connect_anew(link, diag);
    if (err != OK)
        session_close(&link->session);
    return err;
}

void link_end_snapshot(struct mysql_link *link)
{
    if (link->is_in_snapshot)
        session_roll_back(&link->session);
    link->is_in_snapshot = false;
}
