#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/mem.h"

enum { DIGITS_MAX = 20 };

void buf_fini(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

void buf_grow(struct buf *buf, size_t extra)
{
    buf->data = mem_grow(buf->data, &buf->cap, MAX(buf->len + extra + 1, 64), 1);
}

/* Writes the digits of `value` so that they end at `end`, two at a time. Returns their start. */
static char *digits_before(char *end, uint64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; value >= 100; value /= 100)
        memcpy(end -= 2, &pairs[value % 100 * 2], 2);
    memcpy(end -= 2, &pairs[value * 2], 2);
    return end + (value < 10);
}

void buf_put_fixed(struct buf *buf, int64_t value, unsigned decimals)
{
    ASSERT(decimals < DIGITS_MAX);
    /* Zeros before the digits pad a small fraction; room after them lets us copy a fixed size. */
    char scratch[2 * DIGITS_MAX];
    memset(scratch, '0', sizeof scratch);
    char *end = scratch + DIGITS_MAX;
    const char *point = end - decimals;
    const char *start = digits_before(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    start = MIN(start, point - 1);

    char *out = buf_reserve(buf, sizeof scratch + 2);
    *out = '-';
    out += value < 0;
    memcpy(out, start, DIGITS_MAX);
    out += point - start;
    if (decimals > 0) {
        *out++ = '.';
        memcpy(out, point, DIGITS_MAX);
        out += decimals;
    }
    buf->len = (size_t)(out - buf->data);
}

void buf_put_int(struct buf *buf, int64_t value)
{
    buf_put_fixed(buf, value, 0);
}

void buf_put_hex(struct buf *buf, uint64_t value)
{
    size_t len = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
    char *out = buf_reserve(buf, len);
    for (size_t i = len; i-- > 0; value >>= 4)
        out[i] = "0123456789abcdef"[value & 15];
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
