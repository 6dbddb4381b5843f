/* Numbers as text. Up to eight decimal digits are put together in one word, and stored at once.
 *
 * The writers return the end of their text, but may scribble on DIGITS_ROOM bytes from `at`. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/macros.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a word's first digit is its lowest byte");

enum { DIGITS_ROOM = 32, DIGITS_PER_WORD = 8, DIGITS_WORD_LIMIT = 100000000 };

#define DIGITS_ZEROS UINT64_C(0x3030303030303030)

/* The lowest four bits, in lower case. */
static inline char digits_hex(uint64_t bits)
{
    return "0123456789abcdef"[bits & 15];
}

/* "000" to "999". */
extern const char digits_triples[1000][4];

static inline uint64_t digits_triple(uint32_t value)
{
    uint32_t word;
    memcpy(&word, digits_triples[value], sizeof word);
    return word;
}

/* `value`, which fits in `count` digits, padded to that many with zeros in front. */
static inline uint64_t digits_of(uint32_t value, unsigned count)
{
    if (count <= 3)
        return digits_triple(value) >> 8 * (3 - count);
    uint64_t word = digits_triple(value / 1000000) >> 8 | digits_triple(value / 1000 % 1000) << 16 |
                    digits_triple(value % 1000) << 40;
    return word >> 8 * (DIGITS_PER_WORD - count);
}

static inline char *digits_put_word(char *at, uint64_t word, unsigned count)
{
    memcpy(at, &word, sizeof word);
    return at + count;
}

/* `value`, which fits in `count` digits, without the zeros in front. */
static inline char *digits_put_short(char *at, uint32_t value, unsigned count)
{
    uint64_t word = digits_of(value, count), last = UINT64_C(1) << 8 * (count - 1);
    unsigned zeros = (unsigned)__builtin_ctzll((word ^ DIGITS_ZEROS) | last) / 8;
    return digits_put_word(at, word >> 8 * zeros, count - zeros);
}

/* For more digits than a word holds. */
char *digits_put_long(char *at, uint64_t value);

static inline char *digits_put(char *at, uint64_t value)
{
    if (value < 1000)
        return digits_put_short(at, (uint32_t)value, 3);
    if (value < DIGITS_WORD_LIMIT)
        return digits_put_short(at, (uint32_t)value, DIGITS_PER_WORD);
    return digits_put_long(at, value);
}

/* Writes the minus, if any, and leaves the rest of the number in `*magnitude`. */
static inline char *digits_put_sign(char *at, int64_t value, uint64_t *magnitude)
{
    *at = '-';
    *magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return at + (value < 0);
}

/* `value` / 10^`decimals`, for 1 to 8 decimals. Zeros at the end are left out, but for the first
 * decimal: (-1200, 3) gives -1.2, and (5000, 3) gives 5.0. */
static inline __attribute__((always_inline)) char *digits_put_decimal(char *at, int64_t value,
                                                                      unsigned decimals)
{
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    ASSERT(decimals > 0 && decimals <= DIGITS_PER_WORD);
    uint64_t magnitude;
    at = digits_put_sign(at, value, &magnitude);
    at = digits_put(at, magnitude / powers[decimals]);
    *at++ = '.';

    uint64_t word = digits_of((uint32_t)(magnitude % powers[decimals]), decimals);
    uint64_t nonzero = word & ~DIGITS_ZEROS;
    return digits_put_word(at, word, DIGITS_PER_WORD - (unsigned)__builtin_clzll(nonzero | 1) / 8);
}
