/* hailer completion: scripts for bash, zsh and fish.
 *
 * Each script tells where it is by matching the words after "hailer", through the one being typed,
 * against a subcommand's name and a space. */
#include "cli/commands.h"
#include "cli/help.h"

enum value { VALUE_NONE, VALUE_FILE, VALUE_FOLDER, VALUE_OTHER };

static enum value value_of(const struct setting *row)
{
    if (row->placeholder == NULL)
        return VALUE_NONE;
    if (strcmp(row->placeholder, "FILE") == 0)
        return VALUE_FILE;
    return strcmp(row->placeholder, "DIR") == 0 ? VALUE_FOLDER : VALUE_OTHER;
}

/* How a shell writes its script. A `group` of NULL is the program itself. */
struct shell {
    const char *name;
    const char *head, *tail;
    void (*print_subcommand)(const struct subcommand *subcommand);
    void (*print_group)(const struct group *group);
};

/* The first sentence of `text`, for inside single quotes. A backslash goes before `specials`. */
static void print_brief(const char *text, const char *quote, const char *specials)
{
    for (const char *c = text; *c != '\0' && !(*c == '.' && (c[1] == ' ' || c[1] == '\0')); c++) {
        if (*c == '\'')
            fputs(quote, stdout);
        else
            printf(strchr(specials, *c) != NULL ? "\\%c" : "%c", *c);
    }
}

/* The words that an operand may be, each after a space. */
static void print_choices(const struct subcommand *subcommand)
{
    if (strchr(subcommand->operands, '|') == NULL)
        return;
    for (struct slice rest = slice_of(subcommand->operands); rest.len > 0;) {
        struct slice choice = slice_cut(&rest, '|');
        printf(" %.*s", SLICE_ARG(choice));
    }
}

/* Calls `print` for each word that may follow the group's. */
static void print_members(const struct group *group,
                          void (*print)(const char *word, const char *summary))
{
    for (const struct subcommand *row = subcommands; row->name != NULL; row++)
        if (subcommand_group(row) == group)
            print(subcommand_word(row), row->summary);
    for (const struct group *row = groups; group == NULL && row->name != NULL; row++)
        print(row->name, row->summary);
}

/* bash and zsh share their `case`. */

static void print_subcommand_case(const struct subcommand *subcommand)
{
    printf("    '%s '*", subcommand->name);
    if (subcommand_is_fallback(subcommand))
        printf(" | '%s -'*", subcommand_group(subcommand)->name);
    puts(")");
}

static void print_group_case(const struct group *group)
{
    if (group != NULL)
        printf("    '%s '*)\n", group->name);
    else
        puts("    *)");
}

static void print_bash_subcommand(const struct subcommand *subcommand)
{
    static const char *const lists[] = {"switches", "files", "folders", "others"};
    print_subcommand_case(subcommand);
    for (size_t value = 0; value < ARRAY_LEN(lists); value++) {
        printf("        %s='", lists[value]);
        SETTING_EACH (row, subcommand->command)
            if (value_of(row) == value)
                printf(" --%s", row->name);
        puts(" '");
    }
    fputs("        words='", stdout);
    print_choices(subcommand);
    puts("' ;;");
}

static void print_bash_word(const char *word, const char *summary)
{
    (void)summary;
    printf(" %s", word);
}

static void print_bash_group(const struct group *group)
{
    print_group_case(group);
    fputs("        words='", stdout);
    print_members(group, print_bash_word);
    puts(group != NULL ? "' ;;" : "' switches=--version ;;");
}

static const char bash_head[] =
    "_hailer() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local words='' switches='' files='' folders='' others=''\n"
    "    [[ $word == = ]] && word=''\n"
    "    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    case ${COMP_WORDS[*]:1:COMP_CWORD} in\n";

static const char bash_tail[] =
    "    esac\n"
    "    COMPREPLY=()\n"
    "    if [[ $files == *\" $flag \"* ]]; then\n"
    "        compopt -o default\n"
    "    elif [[ $folders == *\" $flag \"* ]]; then\n"
    "        compopt -o dirnames\n"
    "    elif [[ $others != *\" $flag \"* ]]; then\n"
    "        [[ $word == -* || -z $words ]] && words=\"--help $switches$files$folders$others\"\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "    fi\n"
    "}\n"
    "complete -F _hailer hailer\n";

static void print_zsh_brief(const char *text)
{
    print_brief(text, "'\\''", "[]:\\");
}

static void print_zsh_subcommand(const struct subcommand *subcommand)
{
    static const char *const actions[] = {"", ":file:_files", ":folder:_files -/", ":value: "};
    print_subcommand_case(subcommand);
    puts("        _arguments '--help[Show the flags and examples]' \\");
    SETTING_EACH (row, subcommand->command) {
        printf("            '%s--%s%s[", row->kind == SETTING_TEXTS ? "*" : "", row->name,
               value_of(row) != VALUE_NONE ? "=" : "");
        print_zsh_brief(row->help);
        printf("]%s' \\\n", actions[value_of(row)]);
    }
    fputs("            '*:operand:(", stdout);
    print_choices(subcommand);
    puts(")' ;;");
}

static void print_zsh_word(const char *word, const char *summary)
{
    printf("            '%s:", word);
    print_zsh_brief(summary);
    puts("'");
}

static void print_zsh_group(const struct group *group)
{
    print_group_case(group);
    puts("        commands=(");
    print_members(group, print_zsh_word);
    puts("        )\n        _describe command commands ;;");
}

static const char zsh_head[] = "#compdef hailer\n"
                               "_hailer() {\n"
                               "    local -a commands\n"
                               "    case \"${words[2,CURRENT]}\" in\n";

/* zsh runs a file from $fpath as the function itself. */
static const char zsh_tail[] =
    "    esac\n"
    "}\n"
    "if [[ $funcstack[1] == _hailer ]]; then _hailer \"$@\"; else compdef _hailer hailer; fi\n";

static void print_fish_brief(const char *text)
{
    fputs(" -d '", stdout);
    print_brief(text, "\\'", "\\");
    puts("'");
}

static void print_fish_subcommand(const struct subcommand *subcommand)
{
    static const char *const values[] = {"", " -r -F", " -x -a '(__fish_complete_directories)'",
                                         " -x"};
    printf("set at -c hailer -n \"__hailer_at '%s ", subcommand->name);
    if (subcommand_is_fallback(subcommand))
        printf("|%s -", subcommand_group(subcommand)->name);
    fputs("'\"\ncomplete $at -a '", stdout);
    print_choices(subcommand);
    puts("'");
    SETTING_EACH (row, subcommand->command) {
        printf("complete $at -l %s%s", row->name, values[value_of(row)]);
        print_fish_brief(row->help);
    }
}

static void print_fish_word(const char *word, const char *summary)
{
    printf("complete $at -a %s", word);
    print_fish_brief(summary);
}

static void print_fish_group(const struct group *group)
{
    printf("set at -c hailer -n \"__hailer_at '%s%s\\S*\\$'\"\n", group != NULL ? group->name : "",
           group != NULL ? " " : "");
    print_members(group, print_fish_word);
    if (group == NULL)
        puts("complete $at -l version -d 'Name the release'");
}

static const char fish_head[] = "function __hailer_at\n"
                                "    set -l words (commandline -opc) (commandline -ct)\n"
                                "    string match -qr -- \"^($argv)\" \"$words[2..]\"\n"
                                "end\n"
                                "set -l at\n"
                                "complete -c hailer -f\n"
                                "complete -c hailer -l help -d 'Show the flags and examples'\n";

static const struct shell shells[] = {
    {"bash", bash_head, bash_tail, print_bash_subcommand, print_bash_group},
    {"zsh", zsh_head, zsh_tail, print_zsh_subcommand, print_zsh_group},
    {"fish", fish_head, "", print_fish_subcommand, print_fish_group},
};

static void print_script(const struct shell *shell)
{
    fputs(shell->head, stdout);
    for (const struct subcommand *row = subcommands; row->name != NULL; row++)
        shell->print_subcommand(row);
    for (const struct group *group = groups; group->name != NULL; group++)
        shell->print_group(group);
    shell->print_group(NULL);
    fputs(shell->tail, stdout);
}

enum err command_completion(const struct settings *settings, struct diag *diag)
{
    for (size_t i = 0; i < ARRAY_LEN(shells); i++) {
        if (strcmp(settings->operands.items[0], shells[i].name) == 0) {
            print_script(&shells[i]);
            return OK;
        }
    }
    return FAIL(diag, ERR_INVALID, "expected bash, zsh or fish");
}
