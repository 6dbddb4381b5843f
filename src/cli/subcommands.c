#include "cli/subcommands.h"

#include "cli/suggest.h"

/* How many of the arguments spell `name`, or 0 if they do not. */
static int match(const char *name, char **argv)
{
    int words = 0;
    for (struct slice rest = slice_of(name); rest.len > 0; words++)
        if (argv[words] == NULL || !slice_eq(slice_cut(&rest, ' '), slice_of(argv[words])))
            return 0;
    return words;
}

bool subcommand_is_fallback(const struct subcommand *subcommand)
{
    const struct group *group = subcommand_group(subcommand);
    return group != NULL && group->fallback != NULL &&
           strcmp(group->fallback, subcommand->name) == 0;
}

static bool is_implied(const struct subcommand *subcommand, char **argv)
{
    return subcommand_is_fallback(subcommand) &&
           match(subcommand_group(subcommand)->name, argv) > 0 &&
           (argv[1] == NULL || argv[1][0] == '-');
}

const struct subcommand *subcommand_find(char **argv, int *words)
{
    for (const struct subcommand *row = subcommands; row->name != NULL; row++) {
        *words = is_implied(row, argv) ? 1 : match(row->name, argv);
        if (*words > 0)
            return row;
    }
    return NULL;
}

const char *subcommand_suggest(const struct group *group, const char *word)
{
    struct suggestion suggestion = {.typed = slice_of(word)};
    for (const struct group *row = groups; group == NULL && row->name != NULL; row++)
        suggest(&suggestion, row->name, row->name);
    for (const struct subcommand *row = subcommands; row->name != NULL; row++)
        if (group == NULL || subcommand_group(row) == group)
            suggest(&suggestion, subcommand_word(row), row->name);
    return suggestion.meant;
}

const struct group *group_find(struct slice name)
{
    for (const struct group *group = groups; group->name != NULL; group++)
        if (slice_eq(name, slice_of(group->name)))
            return group;
    return NULL;
}

const struct group *subcommand_group(const struct subcommand *subcommand)
{
    return group_find((struct slice){subcommand->name, strcspn(subcommand->name, " ")});
}

const char *subcommand_word(const struct subcommand *subcommand)
{
    const char *space = strchr(subcommand->name, ' ');
    return space != NULL ? space + 1 : subcommand->name;
}

size_t subcommand_example_count(const struct subcommand *subcommand)
{
    size_t count = 0;
    while (count < EXAMPLES_MAX && subcommand->examples[count].purpose != NULL)
        count++;
    return count;
}

enum err subcommand_check_operands(const struct subcommand *subcommand, struct texts operands,
                                   struct diag *diag)
{
    size_t count = 0;
    for (struct slice rest = slice_of(subcommand->operands); rest.len > 0; count++) {
        struct slice name = slice_cut(&rest, ' ');
        if (count >= operands.len && name.data[0] != '[')
            return FAIL(diag, ERR_INVALID, "expected %s", subcommand->operands);
    }
    for (size_t i = 0; i < MIN(count, operands.len); i++)
        if (operands.items[i][0] == '\0')
            return FAIL(diag, ERR_INVALID, "expected %s, with none empty", subcommand->operands);
    if (operands.len <= count)
        return OK;
    const char *extra = operands.items[count];
    return FAIL(diag, ERR_INVALID, "%.*s: one argument too many; a flag starts with --",
                (int)strcspn(extra, "=:"), extra); /* What follows may be a password. */
}
