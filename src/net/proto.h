/* Protobuf's wire format. It is read in place, and inline for the sake of pings. */
#pragma once

#include "base/buf.h"

enum wire_type { VARINT = 0, FIXED64 = 1, BYTES = 2, FIXED32 = 5 };

#define TAG(number, type) ((number) << 3 | (type))

struct proto_field {
    uint64_t tag;
    uint64_t number;    /* The value of a varint. */
    struct slice bytes; /* Of any other type. */
};

static inline bool proto_take_varint(struct slice *rest, uint64_t *out)
{
    /* Every tag of ours, and nearly every length, is one byte. */
    if (__builtin_expect(rest->len > 0 && (unsigned char)rest->data[0] < 0x80, 1)) {
        *out = (unsigned char)rest->data[0];
        *rest = (struct slice){rest->data + 1, rest->len - 1};
        return true;
    }
    uint64_t value = 0;
    for (size_t i = 0; i < rest->len && i < 10; i++) {
        uint64_t byte = (unsigned char)rest->data[i];
        value |= (byte & 0x7F) << 7 * i;
        if (byte < 0x80) {
            *rest = (struct slice){rest->data + i + 1, rest->len - i - 1};
            *out = value;
            return true;
        }
    }
    return false;
}

/* On false, `*message` is as it was. */
static inline __attribute__((always_inline)) bool proto_take_field(struct slice *message,
                                                                   struct proto_field *out)
{
    struct slice rest = *message;
    uint64_t len = 0;
    if (!proto_take_varint(&rest, &out->tag) || out->tag < TAG(1, 0))
        return false;
    switch (out->tag & 7) {
    case VARINT:
        if (!proto_take_varint(&rest, &out->number))
            return false;
        break;
    case BYTES:
        if (!proto_take_varint(&rest, &len))
            return false;
        break;
    case FIXED64:
        len = 8;
        break;
    case FIXED32:
        len = 4;
        break;
    default:
        return false;
    }
    if (len > rest.len)
        return false;
    out->bytes = (struct slice){rest.data, len};
    *message = (struct slice){rest.data + len, rest.len - len};
    return true;
}

/* Takes fields up to the next string or message that has this tag. On false, `*message` is empty
 * unless it is malformed. */
static inline bool proto_next(struct slice *message, uint64_t tag, struct slice *out)
{
    for (struct proto_field field; proto_take_field(message, &field);) {
        if (field.tag == tag) {
            *out = field.bytes;
            return true;
        }
    }
    return false;
}

/* The last string or message that has this tag, as protobuf wants it. Empty if none has. False if
 * `message` is malformed. */
bool proto_find(struct slice message, uint64_t tag, struct slice *out);

/* A varint: a value, or the length of the bytes that the caller writes next. */
void proto_put_number(struct buf *out, uint8_t tag, uint64_t value);
void proto_put_bytes(struct buf *out, uint8_t tag, struct slice bytes);
