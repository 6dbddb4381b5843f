#include "base/host_port.h"

#include <stdio.h>

bool host_port_split(struct slice text, int fallback, struct host_port *out)
{
    bool is_bracketed = slice_take_prefix(&text, SLICE("["));
    struct slice host = slice_cut(&text, is_bracketed ? ']' : ':');
    if (is_bracketed &&
        (text.data == NULL || (text.len > 0 && !slice_take_prefix(&text, SLICE(":")))))
        return false;

    uint64_t port = (uint64_t)fallback;
    if (host.len == 0 || host.len >= HOST_SIZE || (text.len > 0 && !slice_to_u64(text, &port)) ||
        port > UINT16_MAX)
        return false;
    snprintf(out->host, sizeof out->host, "%.*s", SLICE_ARG(host));
    out->port = (uint16_t)port;
    snprintf(out->port_text, sizeof out->port_text, "%u", out->port);
    return true;
}
