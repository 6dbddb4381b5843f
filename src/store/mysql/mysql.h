/* The MySQL and MariaDB back end. */
#pragma once

#include "store/db.h"

/* Each is NULL if not given. */
struct mysql_options {
    const char *password; /* For a URL that has none. */
    const char *ca_file;  /* Certificates to trust, instead of the system's. */
    const char *tls;      /* "auto", "on" or "off". */
};

/* Connects to the writable host of mysql://USER:PASSWORD@HOST:PORT[,HOST:PORT...]/DB. DB_CELLS
 * creates what is missing. `sibling` is NULL, or this shard's DB_CELLS connection, which is closed
 * last. ERR_INVALID means a malformed URL. Keeps pointers into `options`' text. */
enum err mysql_open(const char *url, const struct mysql_options *options, enum db_role role,
                    struct db *sibling, struct db **out, struct diag *diag);

/* The URL without its user and password, for messages. */
struct shard_name {
    char text[96];
};
struct shard_name mysql_name(const char *url);
