/* Reads one of the tier's keys from end to end, a page at a time. */
#pragma once

#include "cluster/redis_client.h"
#include "cluster/redis_layout.h"
#include "cluster/redis_tier.h"

/* What the parts of the tier work with. */
struct redis_scope {
    struct redis_client *client;
    const char *prefix;
    struct supply *supply;
    int64_t ttl_ms;
    struct redis_listener listener;
};

static inline bool redis_scope_owns(const struct redis_scope *scope, struct area area)
{
    return scope->listener.owns == NULL || scope->listener.owns(scope->listener.context, area);
}

struct redis_page {
    redisReply **items; /* Each name, then its value or score. A name may come twice in a scan. */
    size_t count;       /* Of names. */
    int64_t now_ms;     /* By Redis's clock. */
};

struct redis_scan {
    const struct redis_scope *scope;
    enum redis_kind kind;
    struct area area;
    void (*paged)(const struct redis_scan *scan, const struct redis_page *page);
    /* Once, and perhaps before redis_scan_start() returns. */
    void (*ended)(const struct redis_scan *scan, bool is_whole);
    void *context;
};

/* Copies `scan`. */
void redis_scan_start(const struct redis_scan *scan);
