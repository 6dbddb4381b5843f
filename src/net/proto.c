#include "net/proto.h"

bool proto_find(struct slice message, uint64_t tag, struct slice *out)
{
    *out = SLICE("");
    while (proto_next(&message, tag, out))
        continue;
    return message.len == 0;
}

void proto_put_number(struct buf *out, uint8_t tag, uint64_t value)
{
    buf_put_char(out, (char)tag);
    for (; value >= 0x80; value >>= 7)
        buf_put_char(out, (char)(value | 0x80));
    buf_put_char(out, (char)value);
}

void proto_put_bytes(struct buf *out, uint8_t tag, struct slice bytes)
{
    proto_put_number(out, tag, bytes.len);
    buf_put(out, bytes);
}
