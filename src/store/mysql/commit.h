/* Commits cells to MySQL.
 *
 * A batch is first inserted on the chance that all its keys are free. If one is not, the server
 * rolls back; we then look the keys up, without a lock, and insert what is left. While batches keep
 * meeting duplicates we look first, so that a conflict costs a share of one query. */
#pragma once

#include "store/mysql/link.h"

/* As `commit` in db.h. */
enum err link_commit(struct mysql_link *link, struct list *writes, uint64_t epoch, int64_t now_ms,
                     struct diag *diag);
