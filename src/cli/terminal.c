#include "cli/terminal.h"

#include <wchar.h>

#include "base/character.h"

/* In JSON, a tab or a line's end can only stand between values, and the rest only in a string. */
static void put(struct buf *out, struct slice rest, bool is_json)
{
    while (rest.len > 0) {
        struct slice character = slice_take_character(&rest);
        uint32_t code = character_code(character);
        if (is_json && (code == '\t' || code == '\n' || code == '\r'))
            buf_put_char(out, ' ');
        else if (character_is_obeyed(code))
            buf_printf(out, "\\u%04x", code);
        else
            buf_put(out, character);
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
    int width = wcwidth((wchar_t)character_code(slice_take_character(rest)));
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
