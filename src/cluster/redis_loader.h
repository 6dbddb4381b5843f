/* The warm start: reads the index, and then gives supply the records of each area that is ours. */
#pragma once

#include "base/mem.h"
#include "cluster/redis_scan.h"

/* Zeroed but for `scope`, it is idle. */
struct redis_loader {
    const struct redis_scope *scope;
    VEC(struct area) waiting;
    size_t scan_count;
    bool has_failed; /* In part, since the last start. */
};

/* Only once the client has been freed. */
void redis_loader_fini(struct redis_loader *loader);

void redis_loader_start(struct redis_loader *loader);

/* Starts on more areas. Returns whether anything is still under way. */
bool redis_loader_step(struct redis_loader *loader);
