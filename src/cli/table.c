#include "cli/table.h"

#include <stdio.h>

#include "cli/terminal.h"

enum { VALUE_WIDTH_MAX = 72, ROWS_WAITING_MAX = 1000, GAP = 2 };

static void flush(struct table *table)
{
    size_t column = 0;
    for (size_t i = 0; i < table->waiting.len; i++) {
        struct slice text = table->waiting.items[i];
        printf("%.*s", SLICE_ARG(text));
        if (table->fields[column + 1].title != NULL) {
            printf("%*s", (int)(table->widths[column++] - terminal_width(text) + GAP), "");
        } else {
            putchar('\n');
            column = 0;
        }
    }
    table->waiting.len = 0;
    arena_clear(&table->arena);
}

static void keep(struct table *table, size_t column, struct slice text)
{
    ASSERT(column < TABLE_FIELDS_MAX);
    table->widths[column] = MAX(table->widths[column], terminal_width(text));
    *VEC_PUSH(&table->waiting) = arena_copy(&table->arena, text);
}

void table_add(struct table *table, struct slice record)
{
    for (size_t i = 0; table->rows == 0 && table->fields[i].title != NULL; i++)
        keep(table, i, slice_of(table->fields[i].title));

    struct buf text = {0};
    for (size_t i = 0; table->fields[i].title != NULL; i++) {
        text.len = 0;
        field_put(&text, &table->fields[i], record);
        if (terminal_cut(buf_slice(&text), VALUE_WIDTH_MAX).len < text.len) {
            text.len = terminal_cut(buf_slice(&text), VALUE_WIDTH_MAX - 1).len;
            buf_put(&text, SLICE("…"));
        }
        keep(table, i, text.len > 0 ? buf_slice(&text) : SLICE("-"));
    }
    buf_fini(&text);
    if (++table->rows % ROWS_WAITING_MAX == 0)
        flush(table);
}

void table_finish(struct table *table)
{
    flush(table);
    free(table->waiting.items);
    arena_fini(&table->arena);
}

void table_print_record(const struct field *fields, struct slice record)
{
    size_t width = 0;
    for (const struct field *field = fields; field->title != NULL; field++)
        width = MAX(width, strlen(field->title));

    struct buf text = {0};
    for (const struct field *field = fields; field->title != NULL; field++) {
        text.len = 0;
        field_put(&text, field, record);
        if (text.len > 0)
            printf("%-*s%.*s\n", (int)(width + GAP), field->title, SLICE_ARG(text));
    }
    buf_fini(&text);
}
