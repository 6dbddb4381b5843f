#include "cli/help.h"

enum { WIDTH = 80 };

void help_print_wrapped(const char *margin, const char *text)
{
    size_t column = 0;
    for (struct slice rest = slice_of(text); rest.len > 0;) {
        struct slice word = slice_cut(&rest, ' ');
        if (column > 0 && column + 1 + word.len > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += (size_t)printf("%s%.*s", column == 0 ? margin : " ", SLICE_ARG(word));
    }
    putchar('\n');
}

struct flag_usage help_flag_usage(const struct setting *row)
{
    struct flag_usage usage;
    bool has_value = row->placeholder != NULL;
    snprintf(usage.text, sizeof usage.text, "--%s%s%s", row->name, has_value ? " " : "",
             has_value ? row->placeholder : "");
    return usage;
}

static void print_example(FILE *to, const struct subcommand *subcommand, size_t nth)
{
    const struct example *example = &subcommand->examples[nth];
    fprintf(to, "  # %s\n  hailer %s%s%s\n", example->purpose, subcommand->name,
            example->arguments[0] != '\0' ? " " : "", example->arguments);
}

static void print_flags(enum command command)
{
    puts("\nFlags:");
    SETTING_EACH (row, command) {
        printf("  %s", help_flag_usage(row).text);
        if (row->fallback != NULL)
            printf("  (default %s)", row->fallback);
        putchar('\n');
        help_print_wrapped("      ", row->help);
    }
    puts("\nEach flag is also a variable: --some-flag is HAILER_SOME_FLAG.");
}

void help_print(const struct subcommand *subcommand)
{
    printf("%s\n\nUsage: hailer %s%s%s%s\n", subcommand->summary, subcommand->name,
           subcommand->command != NO_SETTINGS ? " [FLAGS]" : "",
           subcommand->operands[0] != '\0' ? " " : "", subcommand->operands);
    if (subcommand->command != NO_SETTINGS)
        print_flags(subcommand->command);
    puts("\nExamples:");
    for (size_t i = 0; i < subcommand_example_count(subcommand); i++)
        print_example(stdout, subcommand, i);
}

static void print_members(FILE *to, const struct group *group)
{
    fprintf(to, "%s\n\nUsage: hailer %s COMMAND [FLAGS]\n\n", group->summary, group->name);
    for (const struct subcommand *row = subcommands; row->name != NULL; row++)
        if (subcommand_group(row) == group)
            fprintf(to, "  %-11s %s\n", subcommand_word(row), row->summary);
    if (group->fallback != NULL)
        fprintf(to, "\nWith no COMMAND, it is `hailer %s`.\n", group->fallback);
    fputs("\nExamples:\n", to);
    for (const struct subcommand *row = subcommands; row->name != NULL; row++)
        if (subcommand_group(row) == group)
            print_example(to, row, 0);
    fprintf(to, "\n`hailer %s COMMAND --help` lists a command's flags.\n", group->name);
}

static void print_overview(FILE *to)
{
    fputs("Hailer is " HELP_PURPOSE ".\n\n"
          "Usage: hailer COMMAND [FLAGS]\n\n",
          to);
    for (const struct subcommand *row = subcommands; row->name != NULL; row++)
        fprintf(to, "  %-16s %s\n", row->name, row->summary);
    fputs("\nExamples:\n", to);
    for (size_t i = 0; i < 3; i++)
        print_example(to, &subcommands[i], 0);
    fputs("\n`hailer COMMAND --help` lists a command's flags. `hailer --version` names the "
          "release.\n",
          to);
}

void help_print_group(FILE *to, const struct group *group)
{
    if (group != NULL)
        print_members(to, group);
    else
        print_overview(to);
}
