/* HOST:PORT, or [HOST]:PORT for IPv6, taken apart without the resolver, which may block. */
#pragma once

#include "base/slice.h"

enum { HOST_SIZE = 256, PORT_REQUIRED = -1 };

struct host_port {
    char host[HOST_SIZE]; /* Without brackets, and never empty. */
    char port_text[sizeof "65535"];
    uint16_t port; /* May be 0. */
};

/* `fallback` is the port of a text that names none, or PORT_REQUIRED. */
bool host_port_split(struct slice text, int fallback, struct host_port *out);
