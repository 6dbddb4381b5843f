/* One connection to a MySQL shard: the state that the back end's parts share. */
#pragma once

#include "store/body.h"
#include "store/mysql/session.h"

/* The shard's one head row. */
struct head {
    uint64_t last_id;
    uint64_t confirmed_id; /* Cells after it may be on no replica, and nobody is told of them. */
    struct membership membership;
};

struct mysql_link {
    struct db db;
    enum db_role role;
    struct shard_name name;
    struct session session;
    atomic_int primary; /* Its siblings' sessions point here. */
    int64_t checked_us; /* When the server's settings were last found good. */

    bool is_in_snapshot;
    struct head head; /* As of the latest snapshot. */
    uint64_t confirmed_epoch;
    size_t page_rows; /* How many cells of the sizes lately seen make a page. */

    struct body_codec codec;
    bool expects_duplicates;
};

/* Ends any snapshot, and leaves a session with the primary, fit for the link's role. A DB_CELLS
 * link creates the tables that are missing. */
enum err link_prepare(struct mysql_link *link, struct diag *diag);

void link_end_snapshot(struct mysql_link *link);

/* The keys that one statement looks up. Far more, and the optimiser would give up on the index. */
enum { KEYS_PER_STATEMENT = 256 };

/* Ends a transaction as @end says: 'COMMIT' or 'ROLLBACK'. The server must decide which, since a
 * transaction that waited to hear from us would keep its locks while we were paused. */
#define SQL_END "PREPARE ending FROM @end; EXECUTE ending;"
