#include "net/client_endpoint.h"

#include <ctype.h>
#include <stdio.h>

#include "net/tls.h"

enum err endpoint_init(struct endpoint *endpoint, const char *url, const char *ca_file,
                       struct diag *diag)
{
    *endpoint = (struct endpoint){0};
    struct slice path = slice_of(url);
    bool is_secure = slice_take_prefix(&path, SLICE("https://"));
    if (!is_secure)
        slice_take_prefix(&path, SLICE("http://"));
    struct host_port *name = &endpoint->name;
    if (strchr(url, '@') != NULL)
        return FAIL(diag, ERR_INVALID, "the URL: expected one without a user or a password");
    if (!host_port_split(slice_cut(&path, '/'), is_secure ? 443 : 80, name) || path.len > 0)
        return FAIL(diag, ERR_INVALID, "URL \"%s\": expected http://HOST:PORT or https://HOST:PORT",
                    url);

    snprintf(endpoint->authority, sizeof endpoint->authority,
             strchr(name->host, ':') != NULL ? "[%s]:%s" : "%s:%s", name->host, name->port_text);
    TRY(address_parse(endpoint->authority, &endpoint->address, diag));
    return is_secure ? tls_new_client(ca_file, &endpoint->tls, diag) : OK;
}

enum err endpoint_check_token(const char *token, struct diag *diag)
{
    for (const char *c = token; c != NULL && *c != '\0'; c++)
        if (!isgraph((unsigned char)*c))
            return FAIL(diag, ERR_INVALID, "the token: expected what `hailer token` prints");
    return OK;
}

void endpoint_authorize(struct endpoint *endpoint, const char *token)
{
    if (token != NULL)
        buf_printf(&endpoint->authorization, "Bearer %s", token);
}

void endpoint_fini(struct endpoint *endpoint)
{
    buf_fini(&endpoint->authorization);
    tls_free(endpoint->tls);
}

void endpoint_dial(const struct endpoint *endpoint, const char *protocol, struct stream *stream,
                   struct stream_hub *hub, const struct stream_handlers *handlers)
{
    stream_connect(stream, hub, handlers, &endpoint->address);
    if (endpoint->tls != NULL)
        stream_secure_for(stream, endpoint->tls, endpoint->name.host, protocol);
}
