#include "cluster/redis_url.h"

#include <ctype.h>
#include <stdio.h>

#include "base/url.h"

enum { DEFAULT_PORT = 6379 };

bool redis_endpoint_set(struct redis_endpoint *out, struct slice host, uint64_t port)
{
    if (host.len == 0 || host.len >= HOST_SIZE || port == 0 || port > UINT16_MAX)
        return false;
    for (size_t i = 0; i < host.len; i++) {
        char c = host.data[i];
        if (!isalnum((unsigned char)c) && c != '-' && c != '.' && c != '_' && c != ':')
            return false;
    }
    snprintf(out->host, sizeof out->host, "%.*s", SLICE_ARG(host));
    out->port = (uint16_t)port;
    return true;
}

static bool parse_endpoint(struct slice text, struct redis_endpoint *out)
{
    struct host_port parts;
    return host_port_split(text, DEFAULT_PORT, &parts) &&
           redis_endpoint_set(out, slice_of(parts.host), parts.port);
}

static enum err refuse(const char *fault, struct diag *diag)
{
    return FAIL(diag, ERR_INVALID,
                "--redis %s: expected redis:// or rediss://[USER:PASSWORD@]HOST:PORT[/DB]", fault);
}

enum err redis_url_parse(const char *text, struct arena *arena, struct redis_url *out,
                         struct diag *diag)
{
    *out = (struct redis_url){0};
    struct slice rest = slice_of(text);
    out->is_secure = slice_take_prefix(&rest, SLICE("rediss://"));
    if (!out->is_secure && !slice_take_prefix(&rest, SLICE("redis://")))
        return refuse("has another scheme", diag);

    /* The last '@', so that one in a password needs no escape. */
    const char *at = strrchr(rest.data, '@');
    if (at != NULL) {
        struct slice login = arena_copy(arena, (struct slice){rest.data, (size_t)(at - rest.data)});
        struct slice user = slice_cut(&login, ':');
        if (!url_decode(user, false, arena, &out->user) ||
            !url_decode(login, false, arena, &out->password))
            return refuse("has a '%' that is no escape", diag);
        rest = slice_of(at + 1);
    }
    if (strchr(rest.data, '?') != NULL)
        return refuse("takes no parameters", diag);
    if (!parse_endpoint(slice_cut(&rest, '/'), &out->endpoint))
        return refuse("has a bad host or port", diag);

    uint64_t database = 0;
    if (rest.len > 0 && (!slice_to_u64(rest, &database) || database > INT32_MAX))
        return refuse("has a database that is not a number", diag);
    out->database = (uint32_t)database;
    return OK;
}
