#include "trip/id.h"

#include "base/digits.h"

static const char pattern[] = "trip_00000000-0000-0000-0000-000000000000";

/* Where each byte's two digits stand in the pattern. */
static const uint8_t places[16] = {5, 7, 9, 11, 14, 16, 19, 21, 24, 26, 29, 31, 33, 35, 37, 39};

struct trip_id trip_id_make(int64_t now_ms, uint64_t random_a, uint64_t random_b)
{
    /* 48 bits of time, version 7, 12 random bits; variant 0b10, 62 random bits. */
    uint64_t halves[] = {(uint64_t)now_ms << 16 | 0x7000 | (random_a & 0xFFF),
                         1ULL << 63 | random_b >> 2};
    struct trip_id id;
    for (size_t i = 0; i < sizeof id.bytes; i++)
        id.bytes[i] = (uint8_t)(halves[i / 8] >> (56 - i % 8 * 8));
    return id;
}

struct slice trip_id_format(struct trip_id id, struct trip_name *name)
{
    memcpy(name->text, pattern, sizeof pattern);
    for (size_t i = 0; i < sizeof id.bytes; i++) {
        name->text[places[i]] = digits_hex(id.bytes[i] >> 4);
        name->text[places[i] + 1] = digits_hex(id.bytes[i]);
    }
    return (struct slice){name->text, TRIP_ID_LEN};
}

/* Right for '0' to '9' and 'a' to 'f'. Anything else fails the comparison below. */
static unsigned digit_value(char digit)
{
    return ((unsigned)digit + (digit > '9' ? 9 : 0)) & 15;
}

bool trip_id_parse(struct slice text, struct trip_id *out)
{
    if (text.len != TRIP_ID_LEN)
        return false;
    for (size_t i = 0; i < sizeof out->bytes; i++) {
        const char *digits = text.data + places[i];
        out->bytes[i] = (uint8_t)(digit_value(digits[0]) << 4 | digit_value(digits[1]));
    }
    struct trip_name name;
    return slice_eq(text, trip_id_format(*out, &name));
}
