#include "base/url.h"

#include <ctype.h>

static int hex_value(char c)
{
    if (!isxdigit((unsigned char)c))
        return -1;
    return c <= '9' ? c - '0' : tolower((unsigned char)c) - 'a' + 10;
}

static bool contains(struct slice text, char c)
{
    return text.len > 0 && memchr(text.data, c, text.len) != NULL;
}

bool url_decode(struct slice text, bool plus_is_space, struct arena *arena, struct slice *out)
{
    if (!contains(text, '%') && !(plus_is_space && contains(text, '+'))) {
        *out = text;
        return true;
    }

    char *decoded = arena_alloc(arena, text.len);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (c == '%') {
            if (text.len - i < 3)
                return false;
            int high = hex_value(text.data[++i]);
            int low = hex_value(text.data[++i]);
            if (high < 0 || low < 0)
                return false;
            c = (char)(high << 4 | low);
        } else if (c == '+' && plus_is_space) {
            c = ' ';
        }
        decoded[len++] = c;
    }
    *out = (struct slice){decoded, len};
    return true;
}

void url_encode(struct buf *out, struct slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (isalnum(c) || contains(SLICE("-._~"), (char)c))
            buf_put_char(out, (char)c);
        else
            buf_printf(out, "%%%02X", c);
    }
}

bool url_query_next(struct slice *query, struct slice *name, struct slice *value)
{
    while (query->len > 0) {
        *value = slice_cut(query, '&');
        if (value->len > 0) {
            *name = slice_cut(value, '=');
            return true;
        }
    }
    return false;
}

void url_split_target(struct slice target, struct slice *path, struct slice *query)
{
    *query = target;
    *path = slice_cut(query, '?');
    if (path->len == 0 || path->data[0] == '/')
        return;
    if (slice_take_prefix(path, SLICE("http://")) || slice_take_prefix(path, SLICE("https://"))) {
        size_t host_len = slice_cut(&(struct slice){path->data, path->len}, '/').len;
        *path = host_len < path->len ? (struct slice){path->data + host_len, path->len - host_len}
                                     : SLICE("/");
    }
}
