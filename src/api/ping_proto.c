#include "api/ping_proto.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fixed-width fields are copied as is");

enum wire_type { VARINT = 0, FIXED64 = 1, BYTES = 2, FIXED32 = 5 };

#define TAG(number, type) ((number) << 3 | (type))

struct field {
    uint64_t tag;
    uint64_t number;    /* The value of a varint. */
    struct slice bytes; /* Of any other type. */
};

static inline bool take_varint(struct slice *rest, uint64_t *out)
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
static inline __attribute__((always_inline)) bool take_field(struct slice *message,
                                                             struct field *out)
{
    struct slice rest = *message;
    uint64_t len = 0;
    if (!take_varint(&rest, &out->tag) || out->tag < TAG(1, 0))
        return false;
    switch (out->tag & 7) {
    case VARINT:
        if (!take_varint(&rest, &out->number))
            return false;
        break;
    case BYTES:
        if (!take_varint(&rest, &len))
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

bool ping_from_proto(struct slice message, struct ping *out)
{
    *out = (struct ping){0};
    for (struct field field = {0}; take_field(&message, &field);) {
        switch (field.tag) {
        case TAG(1, BYTES):
            out->driver = field.bytes;
            break;
        case TAG(2, FIXED64):
            memcpy(&out->lat_deg, field.bytes.data, sizeof out->lat_deg);
            break;
        case TAG(3, FIXED64):
            memcpy(&out->lng_deg, field.bytes.data, sizeof out->lng_deg);
            break;
        case TAG(4, FIXED32):
            memcpy(&out->bearing_deg, field.bytes.data, sizeof out->bearing_deg);
            break;
        case TAG(5, FIXED32):
            memcpy(&out->speed_mps, field.bytes.data, sizeof out->speed_mps);
            break;
        case TAG(7, BYTES):
            out->category = field.bytes;
            break;
        case TAG(8, VARINT):
            /* The wire cannot ask to keep the status; supply refuses what lies beyond that. */
            /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange) */
            out->status = field.number <= DRIVER_OFFLINE ? field.number : DRIVER_STATUS_KEPT + 1;
            break;
        case TAG(9, VARINT):
            out->at_ms = (int64_t)field.number;
            break;
        default: /* h3_index, or a field from a newer client. */
            break;
        }
    }
    return message.len == 0;
}

bool proto_next_location(struct slice *batch, struct slice *location)
{
    for (struct field field; take_field(batch, &field);) {
        if (field.tag == TAG(1, BYTES)) {
            *location = field.bytes;
            return true;
        }
    }
    return false;
}

static size_t varint_len(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static void put_field(struct buf *out, uint8_t tag, uint64_t value)
{
    buf_put_char(out, (char)tag);
    for (; value >= 0x80; value >>= 7)
        buf_put_char(out, (char)(value | 0x80));
    buf_put_char(out, (char)value);
}

void proto_put_rejection(struct buf *out, size_t index, struct slice reason)
{
    put_field(out, TAG(3, BYTES), 2 + varint_len(index) + varint_len(reason.len) + reason.len);
    put_field(out, TAG(1, VARINT), index);
    put_field(out, TAG(2, BYTES), reason.len);
    buf_put(out, reason);
}

void proto_put_verdict(struct buf *out, bool is_acknowledged, unsigned interval_seconds)
{
    put_field(out, TAG(1, VARINT), is_acknowledged);
    put_field(out, TAG(2, VARINT), interval_seconds);
}
