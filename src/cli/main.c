#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/help.h"

enum { EXIT_USAGE = 2 };

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static void prepare_process(void)
{
    /* A closed socket and a full quota are errors to handle, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(S_IRWXG | S_IRWXO); /* The store holds where people went. */

    struct rlimit files; /* The usual soft limit would stop us at a thousand phones. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static int run(const struct subcommand *subcommand, int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        if (asks_for_help(argv[i])) {
            help_print(subcommand);
            return EXIT_SUCCESS;
        }
    }
    prepare_process();

    struct settings settings;
    struct diag diag;
    enum err err = settings_read(&settings, subcommand->command, argc, argv, &diag);
    if (err == OK)
        err = subcommand->run(&settings, &diag);
    settings_fini(&settings);
    if (err == OK)
        return EXIT_SUCCESS;

    fflush(stdout);
    fprintf(stderr, "hailer %s: %s\n", subcommand->name, diag.text);
    if (err != ERR_INVALID)
        return EXIT_FAILURE;
    fprintf(stderr, "See `hailer %s --help`.\n", subcommand->name);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int words;
    const struct subcommand *subcommand = subcommand_find(argv + 1, &words);
    if (subcommand != NULL)
        return run(subcommand, argc - 1 - words, argv + 1 + words);
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "--version") == 0) {
        puts("hailer " HAILER_VERSION);
        return EXIT_SUCCESS;
    }
    const struct group *group = group_find(slice_of(name));
    name = argv[group != NULL ? 2 : 1];
    if (name != NULL && (asks_for_help(name) || strcmp(name, "help") == 0)) {
        help_print_group(stdout, group);
        return EXIT_SUCCESS;
    }
    if (name != NULL)
        fprintf(stderr, "hailer: no such command: %s\n\n", name);
    help_print_group(stderr, group);
    return EXIT_USAGE;
}
