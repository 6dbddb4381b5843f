#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "cli/help.h"
#include "cli/terminal.h"

enum { EXIT_USAGE = 2 };

static bool is(const char *argument, const char *word)
{
    return argument != NULL && strcmp(argument, word) == 0;
}

static bool is_help_flag(const char *argument)
{
    return is(argument, "--help") || is(argument, "-h");
}

static bool has_help_flag(char **argv)
{
    while (*argv != NULL && !is(*argv, "--") && !is_help_flag(*argv))
        argv++;
    return is_help_flag(*argv);
}

static void prepare_process(void)
{
    /* A closed socket and a full quota are errors to handle, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(S_IRWXG | S_IRWXO);       /* The store holds where people went. */
    setlocale(LC_CTYPE, "C.UTF-8"); /* For the widths of characters in tables. */

    struct rlimit files; /* The usual soft limit would stop us at a thousand phones. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static enum err run(const struct subcommand *subcommand, char **argv, struct diag *diag)
{
    int argc = 0;
    while (argv[argc] != NULL)
        argc++;
    prepare_process();
    settings_check_variables();

    struct settings settings;
    enum err err = settings_read(&settings, subcommand->command, argc, argv, diag);
    if (err == OK)
        err = subcommand_check_operands(subcommand, settings.operands, diag);
    if (err == OK)
        err = log_configure(&settings.log, diag);
    if (err == OK)
        err = subcommand->run(&settings, diag);
    settings_fini(&settings);
    progress_clear();
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && err == OK)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot write the output: %s", strerror(errno));
    return err;
}

static int run_and_report(const struct subcommand *subcommand, char **argv)
{
    struct diag diag;
    enum err err = run(subcommand, argv, &diag);
    if (err == OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "hailer %s", subcommand->name);
    terminal_print_line(stderr, ": ", diag.text);
    if (err != ERR_INVALID)
        return EXIT_FAILURE;
    fprintf(stderr, "See `hailer %s --help`.\n", subcommand->name);
    return EXIT_USAGE;
}

/* `word` stands where a subcommand should, and is NULL if nothing does. */
static int refuse(const struct group *group, const char *word)
{
    const char *meant = word != NULL ? subcommand_suggest(group, word) : NULL;
    if (word != NULL)
        terminal_print_line(stderr, "hailer: no such command: ", word);
    if (meant != NULL)
        fprintf(stderr, "Did you mean `hailer %s`?\n", meant);
    else
        help_print_group(stderr, group);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    argv += argc > 0;
    if (is(argv[0], "--version") || is(argv[0], "-V") || is(argv[0], "version")) {
        puts("hailer " HAILER_VERSION);
        return EXIT_SUCCESS;
    }
    bool is_help = is(argv[0], "help");
    argv += is_help;

    const struct group *group = argv[0] != NULL ? group_find(slice_of(argv[0])) : NULL;
    const char *word = argv[group != NULL];
    if (is_help_flag(word) || is(word, "help") || (is_help && word == NULL)) {
        help_print_group(stdout, group);
        return EXIT_SUCCESS;
    }

    int words;
    const struct subcommand *subcommand = subcommand_find(argv, &words);
    if (subcommand == NULL)
        return refuse(group, word);
    if (!is_help && !has_help_flag(argv))
        return run_and_report(subcommand, argv + words);
    help_print(subcommand);
    return EXIT_SUCCESS;
}
