/* hailer settings, hailer config: the table of settings, as a page and as a file to edit. */
#include "cli/commands.h"
#include "cli/help.h"

static void print_table(enum command command)
{
    puts("| Flag | Variable | Default | Meaning |\n|---|---|---|---|");
    SETTING_EACH (row, command) {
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
        if (row->command == NO_SETTINGS)
            continue;
        printf("%s## hailer %s\n\n", row > subcommands ? "\n" : "", row->name);
        print_table(row->command);
    }
    return OK;
}

static void print_entry(const struct setting *row)
{
    putchar('\n');
    help_print_wrapped("# ", row->help);
    if (row->kind == SETTING_SWITCH)
        printf("#%s = false\n", row->name);
    else if (row->fallback != NULL)
        printf("#%s = %s\n", row->name, row->fallback);
    else
        printf("#%s = <%s>\n", row->name, row->placeholder);
}

enum err command_config(const struct settings *settings, struct diag *diag)
{
    (void)settings, (void)diag;
    help_print_wrapped("# ", "Settings for `hailer serve --config FILE`. To set one, take away its "
                             "#. Each shows its default, or <WHAT> to fill in. Flags and HAILER_* "
                             "variables win over this file.");
    SETTING_EACH (row, SERVE)
        if (row->offset != offsetof(struct settings, config))
            print_entry(row);
    return OK;
}
