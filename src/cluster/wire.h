/* The bytes between nodes: numbers as they lie in a little-endian memory, and counted text. */
#pragma once

#include "base/buf.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the wire is little-endian");

/* Of any object without padding or pointers. */
#define WIRE_PUT(out, object) buf_put(out, (struct slice){(const char *)&(object), sizeof(object)})
#define WIRE_TAKE(in, pointer) wire_take(in, pointer, sizeof *(pointer))

/* Each of these takes from the front of `*in`, or returns false if there is too little. */

static inline bool wire_take_bytes(struct slice *in, size_t len, struct slice *out)
{
    if (in->len < len)
        return false;
    *out = (struct slice){in->data, len};
    *in = (struct slice){in->data + len, in->len - len};
    return true;
}

static inline bool wire_take(struct slice *in, void *out, size_t size)
{
    struct slice bytes;
    if (!wire_take_bytes(in, size, &bytes))
        return false;
    memcpy(out, bytes.data, size);
    return true;
}

static inline bool wire_take_text(struct slice *in, struct slice *out)
{
    uint32_t len;
    return WIRE_TAKE(in, &len) && wire_take_bytes(in, len, out);
}

static inline void wire_put_text(struct buf *out, struct slice text)
{
    uint32_t len = (uint32_t)text.len;
    WIRE_PUT(out, len);
    buf_put(out, text);
}
