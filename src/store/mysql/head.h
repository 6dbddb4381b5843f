/* The head row, through which every read and every change of a shard's cells passes.
 *
 * A transaction locks it, takes its added_ids from it, and commits. So ids are in commit order,
 * which AUTO_INCREMENT's are not, and a writer with an old membership is fenced.
 *
 * Where replicas are listed, a second commit then raises `confirmed_id`, once a replica is known to
 * have the first. Readers stop there. Since the mark is in the row, and is raised before anyone is
 * answered, it holds for every process, and after a restart or a failover. */
#pragma once

#include "store/mysql/link.h"

#define SQL_CONFIRMED_ID "(SELECT confirmed_id FROM schemaless_head WHERE id = 1)"

/* Starts a script that reads. If there is no snapshot yet, the script takes one. */
enum err head_begin_read(struct mysql_link *link, struct diag *diag);

/* Sends that script. On OK `link->head` is of the snapshot, and the session has the other rows. */
enum err head_send_read(struct mysql_link *link, struct diag *diag);

struct head_write {
    uint64_t epoch;
    size_t cell_count;

    /* Adds statements, each with its semicolon; may be NULL. Ids follow @last_id. With cells, the
     * last statement must have inserted them all, or nothing is committed. */
    void (*put)(struct buf *sql, const void *context);
    const void *context;

    uint64_t first_id; /* Set on OK. */
};

/* One transaction, in one round trip. On OK it is confirmed, with all that came before. It is
 * rolled back with ERR_MOVED if the epoch is another, and with ERR_CONFLICT if a key is taken. */
enum err head_write(struct mysql_link *link, struct head_write *write, struct diag *diag);
