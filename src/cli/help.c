#include "cli/help.h"

#include <stdio.h>

enum { INDENT = 6, WIDTH = 80 };

static void print_wrapped(struct slice text)
{
    size_t column = 0;
    while (text.len > 0) {
        struct slice word = slice_cut(&text, ' ');
        if (column > 0 && column + 1 + word.len > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += (size_t)printf("%*s%.*s", column == 0 ? INDENT : 1, "", SLICE_ARG(word));
    }
    putchar('\n');
}

static void print_flag(const struct setting *row)
{
    printf("--%s", row->name);
    if (row->placeholder != NULL)
        printf(" %s", row->placeholder);
}

void help_print_flags(enum command command)
{
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        if ((row->commands & command) == 0)
            continue;
        fputs("  ", stdout);
        print_flag(row);
        if (row->fallback != NULL)
            printf("  (default %s)", row->fallback);
        putchar('\n');
        print_wrapped(slice_of(row->help));
    }
}

void help_print_table(enum command command)
{
    puts("| Flag | Variable | Default | Meaning |\n|---|---|---|---|");
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        if ((row->commands & command) == 0)
            continue;
        fputs("| `", stdout);
        print_flag(row);
        printf("` | `%s` | ", setting_variable(row).text);
        if (row->fallback != NULL)
            printf("`%s`", row->fallback);
        printf(" | %s |\n", row->help);
    }
}
