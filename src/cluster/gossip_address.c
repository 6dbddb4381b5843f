#include "cluster/gossip_address.h"

#include <uv.h>

#include "base/slice.h"
#include "net/address.h"

enum err host_port_split(const char *text, struct host_port *out, struct diag *diag)
{
    struct slice rest = slice_of(text);
    bool is_bracketed = slice_take_prefix(&rest, SLICE("["));
    struct slice host = slice_cut(&rest, is_bracketed ? ']' : ':');
    uint64_t port;
    if ((is_bracketed && !slice_take_prefix(&rest, SLICE(":"))) || host.len == 0 ||
        host.len >= sizeof out->host || !slice_to_u64(rest, &port) || port == 0 ||
        port > UINT16_MAX)
        return FAIL(diag, ERR_INVALID,
                    "ring address %s: expected HOST:PORT or [IPV6]:PORT, with a port of 1..65535",
                    text);
    memcpy(out->host, host.data, host.len);
    out->host[host.len] = '\0';
    out->port_text = rest.data;
    out->port = (int)port;
    return OK;
}

enum err host_port_to_address(const char *text, struct sockaddr_storage *out, struct diag *diag)
{
    struct host_port parts;
    TRY(host_port_split(text, &parts, diag));
    bool is_ip = uv_ip4_addr(parts.host, parts.port, (struct sockaddr_in *)out) == 0 ||
                 uv_ip6_addr(parts.host, parts.port, (struct sockaddr_in6 *)out) == 0;
    if (is_ip && !address_is_wildcard(out))
        return OK;
    return FAIL(diag, ERR_INVALID,
                "ring address %s: expected the IP at which others reach this node", text);
}
