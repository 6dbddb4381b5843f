#include "net/client_endpoint.h"

#include <stdio.h>

#include "net/tls.h"

static void name_host(struct endpoint *endpoint)
{
    const char *authority = endpoint->authority;
    struct slice host = {authority, (size_t)(strrchr(authority, ':') - authority)};
    if (slice_take_prefix(&host, SLICE("[")))
        host = slice_cut(&host, ']');
    snprintf(endpoint->host, sizeof endpoint->host, "%.*s", SLICE_ARG(host));
}

enum err endpoint_init(struct endpoint *endpoint, const char *url, const char *ca_file,
                       struct diag *diag)
{
    *endpoint = (struct endpoint){0};
    struct slice path = slice_of(url);
    bool is_secure = slice_take_prefix(&path, SLICE("https://"));
    if (!is_secure)
        slice_take_prefix(&path, SLICE("http://"));
    struct slice host = slice_cut(&path, '/');
    if (host.len == 0 || host.len + sizeof ":443" > sizeof endpoint->authority || path.len > 0)
        return FAIL(diag, ERR_INVALID, "URL \"%s\": expected http://HOST:PORT or https://HOST:PORT",
                    url);

    bool has_port = host.data[host.len - 1] != ']' && memchr(host.data, ':', host.len) != NULL;
    const char *usual_port = is_secure ? ":443" : ":80";
    snprintf(endpoint->authority, sizeof endpoint->authority, "%.*s%s", SLICE_ARG(host),
             has_port ? "" : usual_port);
    TRY(address_parse(endpoint->authority, &endpoint->address, diag));
    name_host(endpoint);
    return is_secure ? tls_new_client(ca_file, &endpoint->tls, diag) : OK;
}

void endpoint_fini(struct endpoint *endpoint)
{
    tls_free(endpoint->tls);
}

void endpoint_dial(const struct endpoint *endpoint, const char *protocol, struct stream *stream,
                   struct stream_hub *hub, const struct stream_handlers *handlers)
{
    stream_connect(stream, hub, handlers, &endpoint->address);
    if (endpoint->tls != NULL)
        stream_secure_for(stream, endpoint->tls, endpoint->host, protocol);
}
