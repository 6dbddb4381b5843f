/* redis:// or rediss://, then [USER:PASSWORD@]HOST[:PORT][/DB] */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/host_port.h"

struct redis_endpoint {
    char host[HOST_SIZE]; /* An IPv6 address has no brackets. */
    uint16_t port;
};

/* False if either is empty or out of range, or `host` has a character that no host has. */
bool redis_endpoint_set(struct redis_endpoint *out, struct slice host, uint64_t port);

struct redis_url {
    struct redis_endpoint endpoint;
    struct slice user, password; /* Either may be empty. */
    uint32_t database;
    bool is_secure;
};

/* The slices of `out` live in `arena`. A message never quotes `text`, which holds a secret. */
enum err redis_url_parse(const char *text, struct arena *arena, struct redis_url *out,
                         struct diag *diag);
