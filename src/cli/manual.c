/* hailer man: the man page, in roff. */
#include <limits.h>

#include "cli/commands.h"
#include "cli/help.h"

static void print_text(const char *text)
{
    static const char *const escapes[UCHAR_MAX + 1] = {
        ['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", ['`'] = "\\(ga", ['~'] = "\\(ti",
    };
    fputs("\\&", stdout); /* Lest it start with a dot. */
    for (const char *c = text; *c != '\0'; c++) {
        const char *escape = escapes[(unsigned char)*c];
        fputs(escape != NULL ? escape : (char[]){*c, '\0'}, stdout);
    }
}

/* `before` and `after` are roff. */
static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_subcommand(const struct subcommand *subcommand)
{
    print_between(".SS hailer ", subcommand->name, " ");
    print_between("", subcommand->operands, "\n");
    print_between("", subcommand->summary, "\n");
    for (size_t i = 0; i < subcommand_example_count(subcommand); i++) {
        print_between(".PP\n", subcommand->examples[i].purpose, ":\n.RS\n");
        print_between("\\fBhailer ", subcommand->name, " ");
        print_between("", subcommand->examples[i].arguments, "\\fR\n.RE\n");
    }
    const char *before = ".PP\nFlags:\n\\-\\-";
    SETTING_EACH (row, subcommand->command) {
        print_between(before, row->name, "\n");
        before = "\\-\\-";
    }
}

static void print_setting(const struct setting *row)
{
    print_between(".TP\n\\fB", help_flag_usage(row).text, "\\fR, ");
    print_between("", setting_variable(row).text, "\n");
    print_between("", row->help, "\n");
    if (row->fallback != NULL)
        print_between("Default: \\fB", row->fallback, "\\fR.\n");
    const char *before = ".br\nFor ";
    for (const struct subcommand *user = subcommands; user->name != NULL; user++) {
        if ((row->commands & user->command) != 0) {
            print_between(before, user->name, "");
            before = ",\n";
        }
    }
    puts(".");
}

enum err command_man(const struct settings *settings, struct diag *diag)
{
    (void)settings, (void)diag;
    puts(".TH HAILER 1 \"\" \"hailer " HAILER_VERSION "\" \"User Commands\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\nhailer \\- " HELP_PURPOSE "\n"
         ".SH SYNOPSIS\n\\fBhailer\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR] [\\fIOPERANDS\\fR]\n.br\n"
         "\\fBhailer\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
         "\\fBhailer \\-\\-version\\fR\n"
         ".SH COMMANDS");
    for (const struct subcommand *row = subcommands; row->name != NULL; row++)
        print_subcommand(row);
    puts(
        ".SH SETTINGS\n"
        "A setting is a flag, a variable, or a line \\fIname\\fR = \\fIvalue\\fR in the file that\n"
        "\\fB\\-\\-config\\fR names.\n"
        "A flag wins over a variable, and a variable over the file.");
    for (size_t i = 0; i < setting_count; i++)
        print_setting(&setting_table[i]);
    puts(".SH EXIT STATUS\n.TP\n0\nDone.\n.TP\n1\nFailed, or an audit found a breach.\n"
         ".TP\n2\nWrong usage.");
    return OK;
}
