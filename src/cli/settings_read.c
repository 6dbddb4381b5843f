/* Reads settings from their defaults, a config file, the environment and the command line. */
#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/settings.h"
#include "cli/suggest.h"

#define ANY_COMMAND (~0U)

struct variable_name setting_variable(const struct setting *setting)
{
    struct variable_name name;
    snprintf(name.text, sizeof name.text, "HAILER_%s", setting->name);
    for (char *c = name.text; *c != '\0'; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return name;
}

/* Takes "driver_ttl" for "driver-ttl", as people write it in files. */
static bool is_named(const struct setting *row, struct slice name)
{
    size_t i = 0;
    while (i < name.len && row->name[i] != '\0' &&
           row->name[i] == (name.data[i] == '_' ? '-' : tolower((unsigned char)name.data[i])))
        i++;
    return i == name.len && row->name[i] == '\0';
}

/* Two commands may each have a row of one name. Gives the command's own, or else another's. */
static const struct setting *find_setting(struct slice name, enum command command)
{
    const struct setting *found = NULL;
    SETTING_EACH (row, ANY_COMMAND)
        if (is_named(row, name) && (found == NULL || (found->commands & command) == 0))
            found = row;
    return found;
}

/* The setting of one of `commands` that `name` was meant to be, or NULL. */
static const struct setting *find_meant(struct slice name, unsigned commands)
{
    struct suggestion suggestion = {.typed = name};
    SETTING_EACH (row, commands)
        suggest(&suggestion, row->name, row);
    return suggestion.meant;
}

static bool parse_duration(struct slice text, double *ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};

    struct slice number = {text.data, strspn(text.data, "0123456789.")};
    struct slice unit = slice_trim((struct slice){text.data + number.len, text.len - number.len});
    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        if (slice_eq_nocase(unit, slice_of(units[i].name)) && slice_to_double(number, ms)) {
            *ms = round(*ms * units[i].ms);
            return *ms < 0x1p53;
        }
    }
    return false;
}

static enum err parse_number(const struct setting *row, struct slice text, double *out,
                             struct diag *diag)
{
    bool is_duration = row->kind == SETTING_DURATION;
    if (is_duration && !parse_duration(text, out))
        return FAIL(diag, ERR_INVALID, "expected a time with its unit, such as 500ms, 10s or 2m");
    if (!is_duration && !slice_to_double(text, out))
        return FAIL(diag, ERR_INVALID, "expected a number");
    if (row->kind == SETTING_COUNT && (*out != floor(*out) || fabs(*out) > 0x1p53))
        return FAIL(diag, ERR_INVALID, "expected a whole number");
    if (row->max != 0 && (*out < row->min || *out > row->max))
        return is_duration
                   ? FAIL(diag, ERR_INVALID, "expected %gms to %gh", row->min, row->max / 3600e3)
                   : FAIL(diag, ERR_INVALID, "expected %.15g to %.15g", row->min, row->max);
    return OK;
}

static void add_text(struct settings *settings, struct texts *texts, struct slice text)
{
    const char **items = arena_alloc(&settings->arena, (texts->len + 1) * sizeof *items);
    for (size_t i = 0; i < texts->len; i++)
        items[i] = texts->items[i];
    items[texts->len] = arena_string(&settings->arena, text);
    *texts = (struct texts){items, texts->len + 1};
}

/* A variable cannot be repeated, so one mention may also hold several, with ';' between. */
static void add_texts(struct settings *settings, struct texts *texts, struct slice rest)
{
    while (rest.len > 0)
        add_text(settings, texts, slice_trim(slice_cut(&rest, ';')));
}

static enum err read_line(struct settings *settings, const char *path, const char **out,
                          struct diag *diag)
{
    FILE *file = fopen(path, "r");
    if (file == NULL)
        return FAIL(diag, ERR_INVALID, "%s", strerror(errno));
    char line[4096];
    bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    if (!has_line)
        return FAIL(diag, ERR_INVALID, "expected a file with a line of text");
    *out = arena_string(&settings->arena, slice_trim(slice_of(line)));
    return OK;
}

static enum err parse_value(struct settings *settings, const struct setting *row, struct slice text,
                            struct diag *diag)
{
    void *field = (char *)settings + row->offset;
    double number = 0;
    switch (row->kind) {
    case SETTING_TEXT:
        *(const char **)field = arena_string(&settings->arena, text);
        return OK;
    case SETTING_FILE:
        return read_line(settings, text.data, field, diag);
    case SETTING_TEXTS:
        add_texts(settings, field, text);
        return OK;
    case SETTING_SWITCH:
        *(bool *)field = slice_eq_nocase(text, SLICE("true"));
        if (!*(bool *)field && !slice_eq_nocase(text, SLICE("false")))
            return FAIL(diag, ERR_INVALID, "expected true or false");
        return OK;
    case SETTING_NUMBER:
        return parse_number(row, text, field, diag);
    default:
        TRY(parse_number(row, text, &number, diag));
        *(int64_t *)field = (int64_t)number;
        return OK;
    }
}

/* `mention` is how the user named the setting. */
static enum err set(struct settings *settings, const struct setting *row, const char *mention,
                    const char *value, struct diag *diag)
{
    struct diag why;
    if (parse_value(settings, row, slice_of(value), &why) != OK)
        return FAIL(diag, ERR_INVALID, "%s \"%s\": %s", mention, value, why.text);
    return OK;
}

static enum err refuse_flag(const char *argument, enum command command, struct diag *diag)
{
    struct slice flag = {argument, strcspn(argument, "=:")}; /* What follows may be a password. */
    size_t dashes = strspn(argument, "-");
    const struct setting *meant =
        find_meant((struct slice){argument + dashes, flag.len - dashes}, command);
    if (meant == NULL)
        return FAIL(diag, ERR_INVALID, "%.*s: no such flag", SLICE_ARG(flag));
    return FAIL(diag, ERR_INVALID, "%.*s: no such flag; did you mean --%s?", SLICE_ARG(flag),
                meant->name);
}

/* After "--", even what starts with a dash is an operand. */
static enum err read_flags(struct settings *settings, enum command command, int argc, char **argv,
                           struct diag *diag)
{
    bool has_flags = true;
    for (int i = 0; i < argc; i++) {
        struct slice rest = slice_of(argv[i]);
        if (!has_flags || argv[i][0] != '-') {
            add_text(settings, &settings->operands, rest);
            continue;
        }
        has_flags = !slice_eq(rest, SLICE("--"));
        if (!has_flags)
            continue;
        bool is_flag = slice_take_prefix(&rest, SLICE("--"));
        const struct setting *row = find_setting(slice_cut(&rest, '='), command);
        if (!is_flag || row == NULL || (row->commands & command) == 0)
            return refuse_flag(argv[i], command, diag);

        char mention[64];
        snprintf(mention, sizeof mention, "--%s", row->name);
        const char *value = rest.data;
        if (value == NULL && row->kind == SETTING_SWITCH)
            value = "true";
        else if (value == NULL && i + 1 < argc)
            value = argv[++i];
        else if (value == NULL)
            return FAIL(diag, ERR_INVALID, "%s: expected %s after it", mention, row->placeholder);
        TRY(set(settings, row, mention, value, diag));
    }
    return OK;
}

static enum err read_environment(struct settings *settings, enum command command, struct diag *diag)
{
    SETTING_EACH (row, command) {
        struct variable_name name = setting_variable(row);
        const char *value = getenv(name.text);
        /* An empty secret is one that went missing on the way, and must not open the server. */
        if (value != NULL &&
            (value[0] != '\0' || row->offset == offsetof(struct settings, access.secret)))
            TRY(set(settings, row, name.text, value, diag));
    }
    return OK;
}

void settings_check_variables(void)
{
    for (char **entry = environ; *entry != NULL; entry++) {
        struct slice name = {*entry, strcspn(*entry, "=")};
        if (!slice_take_prefix(&name, SLICE("HAILER_")))
            continue;
        const struct setting *meant = find_meant(name, ANY_COMMAND);
        if (meant != NULL && getenv(setting_variable(meant).text) == NULL)
            fprintf(stderr, "hailer: HAILER_%.*s is no setting; did you mean %s?\n",
                    SLICE_ARG(name), setting_variable(meant).text);
    }
}

static void refuse_name(const char *name, struct diag *diag)
{
    const struct setting *meant = find_meant(slice_of(name), ANY_COMMAND);
    if (meant == NULL)
        diag_set(diag, "%s: no such setting", name);
    else
        diag_set(diag, "%s: no such setting; did you mean %s?", name, meant->name);
}

struct config {
    struct settings *settings;
    enum command command;
    struct diag first_problem;
};

/* One file may serve every command, so it may hold the settings of others. */
static int on_line(void *context, const char *section, const char *name, const char *value)
{
    (void)section;
    struct config *config = context;
    struct diag *diag = config->first_problem.text[0] == '\0' ? &config->first_problem : NULL;
    const struct setting *row = find_setting(slice_of(name), config->command);
    if (row == NULL) {
        refuse_name(name, diag);
        return false;
    }

    if (row->kind == SETTING_FILE && (row->commands & config->command) == 0)
        return true; /* Another command's secret, which this user may not be allowed to read. */

    struct slice text = slice_of(value);
    if (text.len >= 2 && value[0] == '"' && value[text.len - 1] == '"')
        value = arena_string(&config->settings->arena, (struct slice){value + 1, text.len - 2});
    return set(config->settings, row, name, value, diag) == OK;
}

static enum err read_config(struct settings *settings, const char *path, enum command command,
                            struct diag *diag)
{
    struct config config = {.settings = settings, .command = command};
    ini_allow_multiline = false; /* Or an indented line would continue the one above. */
    ini_max_line = 1 << 16;
    ini_inline_comment_prefixes = (char *)"#;";
    int line = ini_parse(path, on_line, &config);
    if (line < 0)
        return FAIL(diag, ERR_INVALID, "cannot read %s: %s", path, strerror(errno));
    if (line > 0)
        return FAIL(diag, ERR_INVALID, "%s:%d: %s", path, line,
                    config.first_problem.text[0] ? config.first_problem.text
                                                 : "expected name = value");
    return OK;
}

static enum err read_layers(struct settings *settings, const char *config, enum command command,
                            int argc, char **argv, struct diag *diag)
{
    *settings = (struct settings){.arena = settings->arena};
    SETTING_EACH (row, ANY_COMMAND)
        if (row->fallback != NULL)
            TRY(set(settings, row, row->name, row->fallback, diag));
    if (config != NULL)
        TRY(read_config(settings, config, command, diag));
    TRY(read_environment(settings, command, diag));
    return read_flags(settings, command, argc, argv, diag);
}

enum err settings_read(struct settings *settings, enum command command, int argc, char **argv,
                       struct diag *diag)
{
    /* The file is named by the layers above it, so those are read once just to find it. */
    settings->arena = (struct arena){0};
    TRY(read_layers(settings, NULL, command, argc, argv, diag));
    if (settings->config == NULL)
        return OK;
    return read_layers(settings, settings->config, command, argc, argv, diag);
}

void settings_fini(struct settings *settings)
{
    arena_fini(&settings->arena);
}
