/* Writes supply behind, in passes: a walk over all drivers, and then one over all areas. When Redis
 * is slow a pass takes longer, and several pings of a driver become one write. */
#pragma once

#include "cluster/redis_copy.h"

struct redis_writer {
    struct redis_copies copies;
    struct tracker tracker;
    size_t unsettled; /* Areas, once the drivers have been walked. */
    int64_t pass_began_ms, last_pass_ms;
};

void redis_writer_init(struct redis_writer *writer, const struct redis_scope *scope);

/* Only once the client has been freed. */
void redis_writer_fini(struct redis_writer *writer);

/* Does one turn's share, and returns in how many milliseconds it wants the next. */
int64_t redis_writer_step(struct redis_writer *writer);

/* Sends at once all that has changed, however much it is, and then nothing more. */
void redis_writer_finish(struct redis_writer *writer);
