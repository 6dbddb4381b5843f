/* Logs in to a shard's hosts, and finds the one that is writable. */
#pragma once

#include "store/mysql/mysql.h"
#include "store/mysql/url.h"

/* Newer MariaDB words `read_only`, where the others number it. Aurora's readers set the second. */
#define SQL_IS_WRITABLE "(CONCAT(@@read_only) IN ('0', 'OFF') AND NOT @@innodb_read_only)"

struct dialler {
    struct mysql_url url;
    struct mysql_options options;
};

struct st_mysql;

enum err dialler_init(struct dialler *dialler, const char *url, const struct mysql_options *options,
                      struct diag *diag);

/* Fails unless exactly one of the hosts that answer is writable. `*host` is its place in the URL.
 */
enum err dial_primary(const struct dialler *dialler, struct st_mysql **out, int *host,
                      struct diag *diag);

/* Whether the host answers a new connection, if only with a refusal. */
bool dial_is_alive(const struct dialler *dialler, int host);
