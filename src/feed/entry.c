#include "feed/entry.h"

#include <endian.h>
#include <xxhash.h>

enum { TAG_NULL = 1, TAG_BOOL, TAG_NUMBER, TAG_STRING };

void entry_put_u64(struct buf *out, uint64_t value)
{
    uint64_t big_end_first = htobe64(value);
    buf_put(out, (struct slice){(const char *)&big_end_first, sizeof big_end_first});
}

uint64_t entry_u64(const char *bytes)
{
    uint64_t big_end_first;
    memcpy(&big_end_first, bytes, sizeof big_end_first);
    return be64toh(big_end_first);
}

/* UTF-8 has no byte above 0xF4, so adding one to each leaves 0 free to end the text. */
void entry_put_text(struct buf *out, struct slice text)
{
    for (size_t i = 0; i < MIN(text.len, ENTRY_TEXT_MAX); i++)
        buf_put_char(out, (char)(text.data[i] + 1));
    buf_put_char(out, (char)(text.len > ENTRY_TEXT_MAX));
    if (text.len > ENTRY_TEXT_MAX)
        entry_put_u64(out, XXH3_64bits(text.data, text.len));
}

/* A double's bits sort as it does once the sign is flipped, and the rest too if it is negative.
 * What a 64-bit integer loses in becoming a double, at most 1,024 either way, follows them. */
static void put_number(struct buf *out, yyjson_val *value)
{
    double number = yyjson_get_num(value) + 0.0; /* Which turns -0 into 0. */
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    entry_put_u64(out, bits >> 63 ? ~bits : bits | 1ULL << 63);

    __int128 exact =
        yyjson_is_uint(value) ? (__int128)yyjson_get_uint(value) : yyjson_get_sint(value);
    int lost = yyjson_is_int(value) ? (int)(exact - (__int128)number) : 0;
    buf_put_char(out, (char)((lost + 0x8000) >> 8));
    buf_put_char(out, (char)(lost + 0x8000));
}

void entry_put_json(struct buf *out, yyjson_val *value)
{
    if (yyjson_is_str(value)) {
        buf_put_char(out, TAG_STRING);
        entry_put_text(out, json_slice(value));
    } else if (yyjson_is_num(value)) {
        buf_put_char(out, TAG_NUMBER);
        put_number(out, value);
    } else if (yyjson_is_bool(value)) {
        buf_put_char(out, TAG_BOOL);
        buf_put_char(out, (char)yyjson_is_true(value));
    } else {
        buf_put_char(out, TAG_NULL);
    }
}
