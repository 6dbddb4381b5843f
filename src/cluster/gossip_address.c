#include "cluster/gossip_address.h"

#include <uv.h>

#include "net/address.h"

enum err gossip_address_split(const char *text, struct host_port *out, struct diag *diag)
{
    if (!host_port_split(slice_of(text), PORT_REQUIRED, out) || out->port == 0)
        return FAIL(diag, ERR_INVALID,
                    "ring address %s: expected HOST:PORT or [IPV6]:PORT, with a port of 1..65535",
                    text);
    return OK;
}

enum err gossip_address_parse(const char *text, struct sockaddr_storage *out, struct diag *diag)
{
    struct host_port parts;
    TRY(gossip_address_split(text, &parts, diag));
    bool is_ip = uv_ip4_addr(parts.host, parts.port, (struct sockaddr_in *)out) == 0 ||
                 uv_ip6_addr(parts.host, parts.port, (struct sockaddr_in6 *)out) == 0;
    if (is_ip && !address_is_wildcard(out))
        return OK;
    return FAIL(diag, ERR_INVALID,
                "ring address %s: expected the IP at which others reach this node", text);
}
