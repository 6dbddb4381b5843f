/* The server that a client dials. */
#pragma once

#include "net/address.h"

struct endpoint {
    struct sockaddr_storage address;
    char authority[264]; /* HOST:PORT, as the Host header gives it. */
};

/* Reads http://HOST[:PORT][/], where the scheme may be left out. May block, to resolve the name. */
enum err endpoint_parse(const char *url, struct endpoint *out, struct diag *diag);
