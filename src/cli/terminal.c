#include "cli/terminal.h"

#include <wchar.h>

#define NOT_UTF8 UINT32_MAX

static uint32_t take_character(struct slice *rest)
{
    const unsigned char *bytes = (const unsigned char *)rest->data;
    size_t len = bytes[0] < 0xC0 ? 1 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (len > rest->len || !slice_is_utf8((struct slice){rest->data, len})) {
        *rest = (struct slice){rest->data + 1, rest->len - 1};
        return NOT_UTF8;
    }
    uint32_t code = len == 1 ? bytes[0] : bytes[0] & (0x7FU >> len);
    for (size_t i = 1; i < len; i++)
        code = code << 6 | (bytes[i] & 0x3FU);
    *rest = (struct slice){rest->data + len, rest->len - len};
    return code;
}

static bool is_obeyed(uint32_t code)
{
    bool is_control = code < ' ' || (code >= 0x7F && code <= 0x9F);
    bool is_layout = code == 0x061C || code == 0x200E || code == 0x200F ||
                     (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return is_control || is_layout;
}

/* In JSON, a tab or a line's end can only stand between values, and the rest only in a string. */
static void put(struct buf *out, struct slice rest, bool is_json)
{
    while (rest.len > 0) {
        const char *start = rest.data;
        uint32_t code = take_character(&rest);
        if (is_json && (code == '\t' || code == '\n' || code == '\r'))
            buf_put_char(out, ' ');
        else if (code == NOT_UTF8 || is_obeyed(code))
            buf_printf(out, "\\u%04x", code == NOT_UTF8 ? 0xFFFD : code);
        else
            buf_put(out, (struct slice){start, (size_t)(rest.data - start)});
    }
}

void terminal_put_text(struct buf *out, struct slice text)
{
    put(out, text, false);
}

void terminal_put_json(struct buf *out, struct slice json)
{
    put(out, json, true);
}

void terminal_print_line(FILE *to, const char *label, const char *text)
{
    struct buf safe = {0};
    terminal_put_text(&safe, slice_of(text));
    fprintf(to, "%s%.*s\n", label, SLICE_ARG(safe));
    buf_fini(&safe);
}

static size_t take_width(struct slice *rest)
{
    int width = wcwidth((wchar_t)take_character(rest));
    return width < 0 ? 1 : (size_t)width;
}

size_t terminal_width(struct slice text)
{
    size_t width = 0;
    while (text.len > 0)
        width += take_width(&text);
    return width;
}

struct slice terminal_cut(struct slice text, size_t width)
{
    struct slice rest = text;
    size_t len = 0;
    for (size_t used = 0; rest.len > 0 && (used += take_width(&rest)) <= width;)
        len = text.len - rest.len;
    return (struct slice){text.data, len};
}
