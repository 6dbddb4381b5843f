/* Socket addresses and their text form: HOST:PORT, or [HOST]:PORT for IPv6. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "base/error.h"

enum { ADDRESS_TEXT_SIZE = 64 };

/* Resolves HOST:PORT without opening a socket. May block. A name with addresses of both families
 * gives its IPv4 one. */
enum err address_parse(const char *text, struct sockaddr_storage *out, struct diag *diag);

bool address_is_loopback(const struct sockaddr_storage *address);
bool address_is_wildcard(const struct sockaddr_storage *address);

void address_format(const struct sockaddr_storage *address, char out[ADDRESS_TEXT_SIZE]);
