#include "ring/message.h"

#include <endian.h>

enum { VERSION = 1, FLAGS_AT = 2 };
enum { FLAG_JOINED = 1, FLAG_LAST = 2 };

/* Beside its address and that address's length. */
enum { RECORD_BYTES = 38 };

/* Leaves room to add to any time or incarnation without overflow. */
#define NUMBER_MAX (UINT64_C(1) << 62)

static void put_number(struct datagram *datagram, uint64_t value, size_t size)
{
    value = htole64(value);
    memcpy(datagram->bytes + datagram->len, &value, size);
    datagram->len += size;
}

static void put_address(struct datagram *datagram, struct slice address)
{
    put_number(datagram, address.len, 1);
    memcpy(datagram->bytes + datagram->len, address.data, address.len);
    datagram->len += address.len;
}

void message_begin(struct datagram *datagram, const struct header *header)
{
    datagram->len = datagram->records = 0;
    put_number(datagram, VERSION, 1);
    put_number(datagram, header->kind, 1);
    put_number(datagram, header->is_joined * FLAG_JOINED | header->is_last * FLAG_LAST, 1);
    put_number(datagram, header->checksum, 4);
    put_number(datagram, header->store, 8);
    put_number(datagram, header->token, 8);
    put_number(datagram, (uint64_t)header->clock_ms, 8);
    put_address(datagram, slice_of(header->other));
}

bool message_add(struct datagram *datagram, const struct record *record)
{
    struct slice address = slice_of(record->member.address);
    if (datagram->len + 1 + address.len + RECORD_BYTES > MESSAGE_MAX ||
        datagram->records == MESSAGE_RECORDS_MAX)
        return false;
    put_address(datagram, address);
    put_number(datagram, record->member.incarnation, 8);
    put_number(datagram, record->member.life, 8);
    put_number(datagram, record->member.status, 1);
    put_number(datagram, record->member.is_damped, 1);
    put_number(datagram, (uint64_t)record->gone_ms, 8);
    put_number(datagram, (uint64_t)record->debt_ms, 8);
    put_number(datagram, record->accuser, 4);
    datagram->records++;
    return true;
}

void message_mark_last(struct datagram *datagram)
{
    datagram->bytes[FLAGS_AT] |= FLAG_LAST;
}

/* Once it is bad it stays so, and yields zeros: the caller checks once, at the end. */
struct reader {
    struct slice rest;
    bool is_bad;
};

static inline const char *take(struct reader *reader, size_t size)
{
    static const char zeros[MEMBER_ADDRESS_SIZE];
    reader->is_bad |= reader->rest.len < size;
    if (reader->is_bad)
        return zeros;
    reader->rest = (struct slice){reader->rest.data + size, reader->rest.len - size};
    return reader->rest.data - size;
}

static inline uint64_t take_number(struct reader *reader, size_t size, uint64_t max)
{
    uint64_t value = 0;
    memcpy(&value, take(reader, size), size);
    value = le64toh(value);
    reader->is_bad |= value > max;
    return reader->is_bad ? 0 : value;
}

static void take_address(struct reader *reader, char out[MEMBER_ADDRESS_SIZE])
{
    size_t len = take_number(reader, 1, MEMBER_ADDRESS_SIZE - 1);
    const char *text = take(reader, len);
    bool is_bad = false;
    memset(out, 0, MEMBER_ADDRESS_SIZE);
    for (size_t i = 0; i < len; i++) {
        is_bad |= text[i] <= ' ' || text[i] > '~';
        out[i] = text[i];
    }
    reader->is_bad |= is_bad;
}

static void take_header(struct reader *reader, struct header *header)
{
    header->kind = (enum message_kind)take_number(reader, 1, MESSAGE_KIND_COUNT - 1);
    uint64_t flags = take_number(reader, 1, FLAG_JOINED | FLAG_LAST);
    header->is_joined = flags & FLAG_JOINED;
    header->is_last = flags & FLAG_LAST;
    header->checksum = (uint32_t)take_number(reader, 4, UINT32_MAX);
    header->store = take_number(reader, 8, UINT64_MAX);
    header->token = take_number(reader, 8, UINT64_MAX);
    header->clock_ms = (int64_t)take_number(reader, 8, NUMBER_MAX);
    take_address(reader, header->other);
    reader->is_bad |= header->kind == MESSAGE_RELAY && header->other[0] == '\0';
}

static void take_record(struct reader *reader, struct record *record)
{
    take_address(reader, record->member.address);
    reader->is_bad |= record->member.address[0] == '\0';
    record->member.incarnation = take_number(reader, 8, NUMBER_MAX);
    record->member.life = take_number(reader, 8, UINT64_MAX);
    record->member.status = (enum member_status)take_number(reader, 1, MEMBER_LEFT);
    record->member.is_damped = take_number(reader, 1, 1);
    record->gone_ms = (int64_t)take_number(reader, 8, NUMBER_MAX);
    record->debt_ms = (int64_t)take_number(reader, 8, NUMBER_MAX);
    record->accuser = (uint32_t)take_number(reader, 4, UINT32_MAX);
}

enum err message_parse(struct slice bytes, struct message *out, struct diag *diag)
{
    struct reader reader = {bytes, .is_bad = bytes.len > MESSAGE_MAX};
    unsigned version = (unsigned)take_number(&reader, 1, UINT8_MAX);
    if (!reader.is_bad && version != VERSION)
        return FAIL(diag, ERR_INVALID,
                    "its sender speaks version %u of the protocol, and we speak %d", version,
                    VERSION);
    take_header(&reader, &out->header);
    out->count = 0;
    do
        take_record(&reader, &out->records[out->count++]);
    while (!reader.is_bad && reader.rest.len > 0 && out->count < MESSAGE_RECORDS_MAX);
    if (reader.is_bad || reader.rest.len > 0)
        return FAIL(diag, ERR_INVALID, "it is malformed");
    return OK;
}
