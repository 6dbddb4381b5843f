/* One shard's confirmed cells, in order and with none left out, from wherever is best.
 *
 * The table is the authority, and the binlog only a quicker way to hear of what is new. A source
 * reads the table until it has caught up, and then follows the binlog. It turns to the table again
 * for any gap, whenever the binlog is quiet, and for as long as there is no binlog to be had. */
#pragma once

#include "export/binlog.h"
#include "store/pager.h"

struct source {
    struct position at;    /* The last cell given. */
    struct binlog *binlog; /* NULL while it reads the table. */
    uint64_t from_binlog;  /* How many cells have come that way. */

    const char *url;
    const struct mysql_options *mysql;
    struct reader reader;
    struct arena arena;
    int64_t table_due_us, binlog_due_us;
    struct diag excuse; /* Why there is no binlog, as last logged. */
};

/* It has connections of its own. Close it before the shards. */
enum err source_open(struct source *source, const struct shards *shards, uint32_t shard,
                     struct position after, struct diag *diag);
void source_close(struct source *source);

/* For when it will not be read for a while, so that no server waits on it. */
void source_drop_binlog(struct source *source);

/* Visits the next cells, or waits a moment for some. Cells may have been visited even if it fails.
 * ERR_GONE if the shard no longer has the cell at `at`. */
enum err source_read(struct source *source, db_visit *visit, void *context, struct diag *diag);
