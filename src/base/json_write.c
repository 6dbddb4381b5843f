#include "base/json_write.h"

void json_put_string(struct buf *out, struct slice text)
{
    char *at = buf_reserve(out, text.len * sizeof "\\u0000" + 2);
    *at++ = '"';
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if ((unsigned char)c < ' ') {
            const char escape[] = {'\\', 'u', '0', '0', "01"[c >> 4], "0123456789abcdef"[c & 15]};
            at = mempcpy(at, escape, sizeof escape);
            continue;
        }
        if (c == '"' || c == '\\')
            *at++ = '\\';
        *at++ = c;
    }
    *at++ = '"';
    out->len = (size_t)(at - out->data);
}

void json_put_string_or_null(struct buf *out, struct slice text)
{
    if (text.len == 0)
        buf_put(out, SLICE("null"));
    else
        json_put_string(out, text);
}

void json_put_decimal(struct buf *out, int64_t value, unsigned decimals)
{
    ASSERT(decimals > 0);
    buf_put_fixed(out, value, decimals);
    while (out->data[out->len - 1] == '0' && out->data[out->len - 2] != '.')
        out->len--;
}

void json_put_hex(struct buf *out, uint64_t value)
{
    buf_put_char(out, '"');
    buf_put_hex(out, value);
    buf_put_char(out, '"');
}
