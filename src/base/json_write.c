#include "base/json_write.h"

/* Copies a word at a time; the last word may overlap the one before. False if that will not do. */
static bool copy_if_plain(char *to, struct slice text)
{
    uint64_t word;
    if (text.len < sizeof word)
        return false;
    for (size_t next = 0, last = text.len - sizeof word;; next = MIN(next + sizeof word, last)) {
        memcpy(&word, text.data + next, sizeof word);
        memcpy(to + next, &word, sizeof word);
        if (json_special_bytes(word) != 0)
            return false;
        if (next == last)
            return true;
    }
}

static char *copy_escaped(char *at, struct slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if ((unsigned char)c < ' ') {
            const char escape[] = {
                '\\', 'u', '0', '0', digits_hex((uint8_t)c >> 4), digits_hex((uint8_t)c)};
            at = mempcpy(at, escape, sizeof escape);
            continue;
        }
        if (c == '"' || c == '\\')
            *at++ = '\\';
        *at++ = c;
    }
    return at;
}

void json_put_string(struct buf *out, struct slice text)
{
    char *at = buf_reserve(out, text.len * sizeof "\\u0000" + 2);
    *at++ = '"';
    at = copy_if_plain(at, text) ? at + text.len : copy_escaped(at, text);
    *at++ = '"';
    buf_commit(out, at);
}

void json_put_string_or_null(struct buf *out, struct slice text)
{
    if (text.len == 0)
        buf_put(out, SLICE("null"));
    else
        json_put_string(out, text);
}

void json_put_int_or_null(struct buf *out, int64_t value)
{
    if (value == 0)
        buf_put(out, SLICE("null"));
    else
        buf_put_int(out, value);
}

void json_put_hex(struct buf *out, uint64_t value)
{
    buf_put_char(out, '"');
    buf_put_hex(out, value);
    buf_put_char(out, '"');
}
