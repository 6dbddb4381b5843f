/* Emptied buffers, kept so that steady traffic allocates none and a quiet stream holds none. */
#pragma once

#include "base/buf.h"
#include "net/limits.h"

/* Zeroed, it is empty. */
struct spares {
    size_t count, bytes;
    struct buf bufs[STREAM_SPARES_MAX];
};

void spares_fini(struct spares *spares);

/* Gives `buf` memory if it has none and there is some to spare. */
static inline void spares_lend(struct spares *spares, struct buf *buf)
{
    if (buf->cap == 0 && spares->count > 0) {
        *buf = spares->bufs[--spares->count];
        spares->bytes -= buf->cap;
    }
}

/* Like buf_fini(), but keeps the memory if there is room. */
void spares_take(struct spares *spares, struct buf *buf);
