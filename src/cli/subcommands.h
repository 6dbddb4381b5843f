/* The table of subcommands. With the table of settings it gives the help, the man page and the
 * shells' completion. */
#pragma once

#include "cli/settings.h"

enum { EXAMPLES_MAX = 3 };

struct example {
    const char *purpose;
    const char *arguments; /* What follows the subcommand's name. */
};

struct subcommand {
    const char *name; /* One word, or a group's and its own. */
    enum err (*run)(const struct settings *settings, struct diag *diag);
    enum command command; /* Picks its settings. */
    const char *operands; /* As in "ROW [COLUMN [REF]]", or "yes|no" for a choice of words. */
    const char *summary;
    struct example examples[EXAMPLES_MAX];
};

/* The first word of several subcommands. */
struct group {
    const char *name;
    const char *summary;
    const char *fallback; /* The subcommand that this word means alone, or NULL. */
};

/* Each ends with a row whose name is NULL. */
extern const struct subcommand subcommands[];
extern const struct group groups[];

/* The subcommand that `argv` starts with, and how many words name it; or NULL. */
const struct subcommand *subcommand_find(char **argv, int *words);

/* The name of the subcommand or group that `word` was meant to be, or NULL. `group` is the one that
 * came before it, or NULL. */
const char *subcommand_suggest(const struct group *group, const char *word);

const struct group *group_find(struct slice name);

/* NULL if it is in none. */
const struct group *subcommand_group(const struct subcommand *subcommand);

bool subcommand_is_fallback(const struct subcommand *subcommand);

/* Its name without its group's. */
const char *subcommand_word(const struct subcommand *subcommand);

size_t subcommand_example_count(const struct subcommand *subcommand);

enum err subcommand_check_operands(const struct subcommand *subcommand, struct texts operands,
                                   struct diag *diag);
