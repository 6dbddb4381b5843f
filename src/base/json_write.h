/* Writes JSON straight into a buffer.
 *
 * There is no writer state: a member or an item needs a comma unless the last byte opened its
 * container. Callers put the brackets themselves. */
#pragma once

#include "base/buf.h"

/* Starts an array's next item. */
static inline void json_item(struct buf *out)
{
    char last = out->data[out->len - 1];
    if (last != '[' && last != '{')
        buf_put_char(out, ',');
}

/* Starts an object's next member, and returns `out` for its value. `name` needs no escaping. */
static inline struct buf *json_key(struct buf *out, const char *name)
{
    size_t len = strlen(name);
    json_item(out);
    char *at = buf_reserve(out, len + 3);
    at[0] = '"';
    memcpy(at + 1, name, len); /* NOLINT(bugprone-not-null-terminated-result) */
    at[len + 1] = '"';
    at[len + 2] = ':';
    out->len += len + 3;
    return out;
}

/* `text` is UTF-8. */
void json_put_string(struct buf *out, struct slice text);

/* Writes null for empty text. */
void json_put_string_or_null(struct buf *out, struct slice text);

/* Like buf_put_fixed() with at least one decimal, but no more zeros at the end than that. */
void json_put_decimal(struct buf *out, int64_t value, unsigned decimals);

/* A string of hexadecimal digits. */
void json_put_hex(struct buf *out, uint64_t value);
