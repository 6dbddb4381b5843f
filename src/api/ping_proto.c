#include "api/ping_proto.h"

#include "net/proto.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fixed-width fields are copied as is");

bool ping_from_proto(struct slice message, struct ping *out)
{
    *out = (struct ping){0};
    for (struct proto_field field = {0}; proto_take_field(&message, &field);) {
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
    return proto_next(batch, TAG(1, BYTES), location);
}

static size_t varint_len(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

void proto_put_rejection(struct buf *out, size_t index, struct slice reason)
{
    proto_put_number(out, TAG(3, BYTES),
                     2 + varint_len(index) + varint_len(reason.len) + reason.len);
    proto_put_number(out, TAG(1, VARINT), index);
    proto_put_bytes(out, TAG(2, BYTES), reason);
}

void proto_put_verdict(struct buf *out, bool is_acknowledged, unsigned interval_seconds)
{
    proto_put_number(out, TAG(1, VARINT), is_acknowledged);
    proto_put_number(out, TAG(2, VARINT), interval_seconds);
}
