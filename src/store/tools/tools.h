/* What `hailer store` does. Each call blocks, may run beside live servers, logs its progress, and
 * can be killed at any point and called again. */
#pragma once

#include "store/tools/plan.h"

/* Finishes the move that was cut short, if any, and then carries out `order`. */
enum err store_move(const struct store_options *options, const struct move_order *order,
                    struct diag *diag);

/* Erases cells from the shards that their buckets have left. It skips a shard with entries in the
 * index `side_list`: those name cells that a follower has passed, but still needs. */
enum err store_prune(const struct store_options *options, struct slice side_list,
                     struct diag *diag);

/* Deletes a follower's checkpoint, the index of its name, and the entries that `aside` selects.
 * ERR_CONFLICT if a server still runs it. */
enum err store_forget(const struct store_options *options, struct slice follower,
                      const struct query *aside, struct diag *diag);

/* Copies the SQLite store in `options->folder` to empty shards. While a server has that folder, it
 * copies what there is and returns ERR_CONFLICT. */
enum err store_copy(const struct store_options *options, struct diag *diag);

/* Copies the SQLite store in `folder` to `to`, which must be absent or an empty folder. */
enum err store_backup(const char *folder, const char *to, struct diag *diag);
