/* hailer settings: the table of settings, for docs/configuration.md. */
#include "cli/commands.h"
#include "cli/help.h"

static void print_table(enum command command)
{
    puts("| Flag | Variable | Default | Meaning |\n|---|---|---|---|");
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        if ((row->commands & command) == 0)
            continue;
        printf("| `%s` | `%s` | ", help_flag_usage(row).text, setting_variable(row).text);
        if (row->fallback != NULL)
            printf("`%s`", row->fallback);
        printf(" | %s |\n", row->help);
    }
}

enum err command_settings(const struct settings *settings, struct diag *diag)
{
    (void)settings, (void)diag;
    for (const struct subcommand *row = subcommands; row->name != NULL; row++) {
        if (row->command == 0)
            continue;
        printf("%s## hailer %s\n\n", row > subcommands ? "\n" : "", row->name);
        print_table(row->command);
    }
    return OK;
}
