/* Writes JSON straight into a buffer.
 *
 * There is no writer state: a member or an item needs a comma unless the last byte opened its
 * container. Callers put the brackets themselves. */
#pragma once

#include "base/buf.h"
#include "base/digits.h"

static inline char *json_separate(char *at)
{
    if (at[-1] != '[' && at[-1] != '{')
        *at++ = ',';
    return at;
}

/* Starts an array's next item. */
static inline void json_item(struct buf *out)
{
    buf_commit(out, json_separate(buf_reserve(out, 1)));
}

/* Starts an object's next member, and returns `out` for its value. `name` needs no escaping. */
static inline __attribute__((always_inline)) struct buf *json_key(struct buf *out, const char *name)
{
    size_t len = strlen(name);
    char *at = json_separate(buf_reserve(out, len + sizeof ",\"\":"));
    *at++ = '"';
    buf_commit(out, mempcpy(mempcpy(at, name, len), "\":", 2));
    return out;
}

/* Marks with its top bit the first of eight bytes that is a control character, a quote or a
 * backslash, and perhaps later ones. Subtracting from all bytes at once sets the top bit of one
 * that was smaller, and x ^ c is below 1 where x is c. */
static inline uint64_t json_special_bytes(uint64_t word)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t below =
        (word - each * ' ') | ((word ^ each * '"') - each) | ((word ^ each * '\\') - each);
    return below & ~word & each * 0x80;
}

/* `text` is UTF-8. */
void json_put_string(struct buf *out, struct slice text);

/* Writes null for empty text. */
void json_put_string_or_null(struct buf *out, struct slice text);

/* Writes null for 0. */
void json_put_int_or_null(struct buf *out, int64_t value);

static inline void json_put_bool(struct buf *out, bool value)
{
    buf_put(out, value ? SLICE("true") : SLICE("false"));
}

/* As digits_put_decimal(). Inline, so that constant `decimals` turn its divisions into products. */
static inline __attribute__((always_inline)) void json_put_decimal(struct buf *out, int64_t value,
                                                                   unsigned decimals)
{
    buf_commit(out, digits_put_decimal(buf_reserve(out, DIGITS_ROOM), value, decimals));
}

/* A string of hexadecimal digits. */
void json_put_hex(struct buf *out, uint64_t value);
