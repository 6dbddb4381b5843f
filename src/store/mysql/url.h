/* mysql://USER:PASSWORD@HOST:PORT[,HOST:PORT...]/DB */
#pragma once

#include "base/error.h"
#include "base/slice.h"

enum { URL_HOSTS_MAX = 16, URL_PART_SIZE = 256 };

struct mysql_host {
    char name[URL_PART_SIZE]; /* An IPv6 address has no brackets here. */
    unsigned port;
};

struct mysql_url {
    char user[URL_PART_SIZE], password[URL_PART_SIZE], database[URL_PART_SIZE];
    struct mysql_host hosts[URL_HOSTS_MAX];
    size_t host_count;
    struct slice host_list; /* As written. Borrows the text. */
};

/* The message never quotes the text: in a malformed URL, any part may be the password. */
enum err mysql_url_parse(const char *text, struct mysql_url *out, struct diag *diag);
