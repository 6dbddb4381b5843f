/* The address of a ring's member, read without the resolver, which may block. */
#pragma once

#include <sys/socket.h>

#include "base/error.h"
#include "base/host_port.h"

enum err gossip_address_split(const char *text, struct host_port *out, struct diag *diag);

/* The host must be an IP address, and one that can be sent to. */
enum err gossip_address_parse(const char *text, struct sockaddr_storage *out, struct diag *diag);
