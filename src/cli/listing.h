/* Prints what a server has, as a table or with --json, from as many pages as --limit takes. */
#pragma once

#include "base/digits.h"
#include "cli/field.h"
#include "cli/settings.h"

/* Which page to get. `cursor` is NULL for the first. */
struct turn {
    char limit[DIGITS_ROOM];
    const char *cursor;
};

struct list_view {
    const char *noun;        /* The member of a page that holds its records. */
    const char *cursor_name; /* Of both the flag and the parameter; NULL if there is one page. */
    const struct field *fields;
    const char *target;
    /* If set, this gets each page instead of the server. */
    enum err (*get)(const struct settings *settings, const struct turn *turn, struct buf *page,
                    struct diag *diag);
};

enum err listing_print(const struct list_view *listing, const struct settings *settings,
                       struct diag *diag);

/* For a target that is one record. */
enum err listing_print_one(const char *target, const struct field *fields,
                           const struct settings *settings, struct diag *diag);

void listing_print_json(struct slice json);
