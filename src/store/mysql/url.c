#include "store/mysql/url.h"

#include <stdio.h>

#include "base/host_port.h"
#include "base/url.h"

enum { DEFAULT_PORT = 3306 };

/* Copies `text` with its percent-escapes undone. */
static bool decode(struct slice text, char out[URL_PART_SIZE])
{
    struct arena arena = {0};
    bool ok = url_decode(text, false, &arena, &text) && text.len < URL_PART_SIZE &&
              (text.len == 0 || memchr(text.data, '\0', text.len) == NULL);
    if (ok)
        snprintf(out, URL_PART_SIZE, "%.*s", SLICE_ARG(text));
    arena_fini(&arena);
    return ok;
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
