/* Connects to every shard of a store, and checks that together they are the whole of one. */
#pragma once

#include "store/mysql/mysql.h"

struct store_options {
    const char *folder; /* For SQLite, when there are no shards. */
    const char *const *shards;
    size_t shard_count;
    struct mysql_options mysql;
};

struct shard_link {
    const char *url; /* NULL for SQLite. */
    struct shard_name name;
    struct db *db;
    struct membership membership;
};

/* By shard number, whatever the order of the list. */
struct shards {
    struct store_options options;
    struct shard_link *links;
    size_t count;
};

/* With DB_CELLS, empty databases found a new store, or join the listed one with no buckets.
 * Refuses a list that is short, repeats a shard, or mixes stores. */
enum err shards_open(const struct store_options *options, enum db_role role, struct shards *out,
                     struct diag *diag);

/* One more connection to a shard that was opened with DB_CELLS. Close it before the shards. */
enum err shards_connect(const struct shards *shards, size_t shard, enum db_role role,
                        struct db **out, struct diag *diag);

/* Reads the link's membership again. */
enum err shard_refresh(struct shard_link *link, struct diag *diag);

void shards_close(struct shards *shards);
