#include "net/client_endpoint.h"

#include <stdio.h>

#include "base/slice.h"

enum err endpoint_parse(const char *url, struct endpoint *out, struct diag *diag)
{
    struct slice path = slice_of(url);
    slice_take_prefix(&path, SLICE("http://"));
    struct slice host = slice_cut(&path, '/');
    if (host.len == 0 || host.len + sizeof ":80" > sizeof out->authority || path.len > 0)
        return FAIL(diag, ERR_INVALID, "URL \"%s\": expected http://HOST:PORT", url);

    bool has_port = host.data[host.len - 1] != ']' && memchr(host.data, ':', host.len) != NULL;
    snprintf(out->authority, sizeof out->authority, "%.*s%s", SLICE_ARG(host),
             has_port ? "" : ":80");
    return address_parse(out->authority, &out->address, diag);
}
