#include "store/mysql.h"

/* PLACEHOLDER until the back end is written. */
enum err mysql_open(const char *url, const struct mysql_options *options, enum db_role role,
                    struct db *sibling, struct db **out, struct diag *diag)
{
    (void)url, (void)options, (void)role, (void)sibling, (void)out;
    return FAIL(diag, ERR_INVALID, "no MySQL back end");
}

struct shard_name mysql_name(const char *url)
{
    (void)url;
    return (struct shard_name){"mysql"};
}
