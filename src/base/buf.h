/* Growable bytes, and the number formatting that replies are made of. */
#pragma once

#include "base/macros.h"
#include "base/slice.h"

/* Zeroed, it is empty. */
struct buf {
    char *data;
    size_t len, cap;
};

/* Frees the bytes and leaves the buffer empty, fit for use again. */
void buf_fini(struct buf *buf);

void buf_grow(struct buf *buf, size_t extra);

/* Makes room for `extra` bytes and returns where they go. Follow with buf_commit(). */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
    if (buf->cap - buf->len <= extra)
        buf_grow(buf, extra);
    return buf->data + buf->len;
}

/* Counts what was written into the reserved room, up to `end`. */
static inline void buf_commit(struct buf *buf, const char *end)
{
    buf->len = (size_t)(end - buf->data);
}

static inline void buf_put(struct buf *buf, struct slice bytes)
{
    if (bytes.len == 0)
        return;
    memcpy(buf_reserve(buf, bytes.len), bytes.data, bytes.len);
    buf->len += bytes.len;
}

static inline void buf_put_char(struct buf *buf, char c)
{
    *buf_reserve(buf, 1) = c;
    buf->len++;
}

/* Valid until the buffer next grows. */
static inline struct slice buf_slice(const struct buf *buf)
{
    return (struct slice){buf->data, buf->len};
}

void buf_put_int(struct buf *buf, int64_t value);

/* In lower case, with no zeros in front. */
void buf_put_hex(struct buf *buf, uint64_t value);

/* Leaves a NUL after the text, outside `len`. */
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* Drops the first `count` bytes. */
void buf_consume(struct buf *buf, size_t count);
