#include "sim/sheet.h"

#include <csv.h>

#include "base/arena.h"
#include "base/mem.h"

struct reader {
    bool (*visit)(void *context, const struct sheet_row *row);
    void *context;
    VEC(struct slice) fields;
    struct arena arena;
    size_t line;     /* The one being parsed. */
    size_t row_line; /* Where the current row began; 0 between rows. */
    bool stopped;
};

static void on_field(void *bytes, size_t len, void *context)
{
    struct reader *reader = context;
    struct slice field = slice_trim((struct slice){bytes, len});
    *VEC_PUSH(&reader->fields) = arena_copy(&reader->arena, field);
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    struct reader *reader = context;
    struct sheet_row row = {reader->fields.items, reader->fields.len, reader->row_line};
    while (row.count > 0 && row.fields[row.count - 1].len == 0)
        row.count--;
    if (row.count > 0)
        reader->stopped = !reader->visit(reader->context, &row);
    reader->fields.len = 0;
    reader->row_line = 0;
    arena_clear(&reader->arena);
}

/* Takes one line off `text`, with its LF, CRLF or CR. */
static struct slice take_line(struct slice *text)
{
    size_t len = 0;
    while (len < text->len) {
        char c = text->data[len++];
        if (c == '\n' || (c == '\r' && (len == text->len || text->data[len] != '\n')))
            break;
    }
    struct slice line = {text->data, len};
    *text = (struct slice){text->data + len, text->len - len};
    return line;
}

enum err sheet_read(struct slice text, char separator,
                    bool (*visit)(void *context, const struct sheet_row *row), void *context,
                    struct diag *diag)
{
    struct reader reader = {.visit = visit, .context = context};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)separator);

    /* libcsv does not count lines, so it is fed one at a time. */
    while (text.len > 0 && !reader.stopped) {
        struct slice line = take_line(&text);
        reader.line++;
        if (reader.row_line == 0)
            reader.row_line = reader.line;
        csv_parse(&parser, line.data, line.len, on_field, on_row_end, &reader);
    }
    /* It notices an open quote only in strict mode, which would refuse stray quotes too. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool whole = reader.stopped || csv_fini(&parser, on_field, on_row_end, &reader) == 0;

    csv_free(&parser);
    free(reader.fields.items);
    arena_fini(&reader.arena);
    if (!whole)
        return FAIL(diag, ERR_INVALID, "line %zu: a quote is never closed", reader.row_line);
    return OK;
}
