#include "store/mysql/url.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/host_port.h"

enum { DEFAULT_PORT = 3306 };

/* Copies `text` with its percent-escapes undone. */
static bool decode(struct slice text, char out[URL_PART_SIZE])
{
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (c == '%') {
            if (text.len - i < 3)
                return false;
            char digits[] = {text.data[i + 1], text.data[i + 2], '\0'};
            if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
                return false;
            c = (char)strtol(digits, NULL, 16);
            i += 2;
        }
        if (c == '\0' || len == URL_PART_SIZE - 1)
            return false;
        out[len++] = c;
    }
    out[len] = '\0';
    return true;
}

static bool parse_host(struct slice text, struct mysql_host *out)
{
    struct host_port parts;
    if (!host_port_split(text, DEFAULT_PORT, &parts))
        return false;
    out->port = parts.port;
    return parts.port > 0 && decode(slice_of(parts.host), out->name);
}

static enum err refuse(const char *fault, struct diag *diag)
{
    return FAIL(diag, ERR_INVALID,
                "--shard %s: expected mysql://USER:PASSWORD@HOST:PORT[,HOST:PORT...]/DB", fault);
}

enum err mysql_url_parse(const char *text, struct mysql_url *out, struct diag *diag)
{
    *out = (struct mysql_url){0};
    struct slice rest = slice_of(text);
    if (!slice_take_prefix(&rest, SLICE("mysql://")))
        return refuse("has another scheme", diag);

    /* The last '@', so that one in a password needs no escape. */
    const char *at = strrchr(rest.data, '@');
    struct slice login = {rest.data, at != NULL ? (size_t)(at - rest.data) : 0};
    struct slice user = slice_cut(&login, ':');
    if (at == NULL || user.len == 0)
        return refuse("has no user", diag);
    if (!decode(user, out->user) || !decode(login, out->password))
        return refuse("has a user or password that is too long, or a '%' that is no escape", diag);
    if (strchr(at, '?') != NULL)
        return refuse("takes no parameters", diag);

    rest = slice_of(at + 1);
    struct slice hosts = out->host_list = slice_cut(&rest, '/');
    do {
        if (out->host_count == URL_HOSTS_MAX)
            return refuse("has too many hosts", diag);
        if (!parse_host(slice_cut(&hosts, ','), &out->hosts[out->host_count++]))
            return refuse("has a bad host or port", diag);
    } while (hosts.len > 0);
    return rest.len > 0 && decode(rest, out->database) ? OK : refuse("has no database", diag);
}
