/* A connection that follows the binlog of a shard's primary, from the moment that it is opened.
 *
 * It never seeks: what came before is in the table. So no file name or offset is ever stored, and
 * neither a purge nor a failover can invalidate one. */
#pragma once

#include "export/binlog_rows.h"
#include "store/mysql/mysql.h"

/* The server speaks at least this often, so that reading never blocks for longer. */
enum { BINLOG_HEARTBEAT_MS = 100 };

/* ERR_FORBIDDEN if the account's rights or the server's settings do not allow it. */
struct binlog;
enum err binlog_open(const char *url, const struct mysql_options *options, struct binlog **out,
                     struct diag *diag);
void binlog_close(struct binlog *binlog);

/* Waits for one event, and gives it to the rows. After a failure, close the binlog. */
enum err binlog_read(struct binlog *binlog, struct diag *diag);

struct binlog_rows *binlog_rows_of(struct binlog *binlog);
