#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/digits.h"
#include "base/mem.h"

void buf_fini(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

void buf_grow(struct buf *buf, size_t extra)
{
    buf->data = mem_grow(buf->data, &buf->cap, MAX(buf->len + extra + 1, 64), 1);
}

void buf_put_int(struct buf *buf, int64_t value)
{
    uint64_t magnitude;
    char *at = digits_put_sign(buf_reserve(buf, DIGITS_ROOM), value, &magnitude);
    buf_commit(buf, digits_put(at, magnitude));
}

void buf_put_hex(struct buf *buf, uint64_t value)
{
    size_t len = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
    char *out = buf_reserve(buf, len);
    for (size_t i = len; i-- > 0; value >>= 4)
        out[i] = digits_hex(value);
    buf->len += len;
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(NULL, 0, format, args);
    va_end(args);
    ASSERT(len >= 0);

    va_start(args, format);
    vsnprintf(buf_reserve(buf, (size_t)len), (size_t)len + 1, format, args);
    va_end(args);
    buf->len += (size_t)len;
}

void buf_consume(struct buf *buf, size_t count)
{
    ASSERT(count <= buf->len);
    buf->len -= count;
    if (buf->len > 0)
        memmove(buf->data, buf->data + count, buf->len);
}
