#include "net/spares.h"

void spares_fini(struct spares *spares)
{
    for (size_t i = 0; i < spares->count; i++)
        buf_fini(&spares->bufs[i]);
}

void spares_take(struct spares *spares, struct buf *buf)
{
    if (buf->cap == 0 || spares->count == STREAM_SPARES_MAX ||
        spares->bytes + buf->cap > STREAM_SPARE_BYTES_MAX) {
        buf_fini(buf);
        return;
    }
    spares->bufs[spares->count++] = (struct buf){.data = buf->data, .cap = buf->cap};
    spares->bytes += buf->cap;
    *buf = (struct buf){0};
}
