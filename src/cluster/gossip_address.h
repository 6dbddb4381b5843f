/* HOST:PORT, or [HOST]:PORT for IPv6, read without the resolver, which may block. */
#pragma once

#include <netdb.h>

#include "base/error.h"

struct host_port {
    char host[NI_MAXHOST];
    const char *port_text; /* Borrowed. */
    int port;
};

enum err host_port_split(const char *text, struct host_port *out, struct diag *diag);

/* The host must be an IP address, and one that can be sent to. */
enum err host_port_to_address(const char *text, struct sockaddr_storage *out, struct diag *diag);
