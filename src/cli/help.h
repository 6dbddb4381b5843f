/* What --help prints. */
#pragma once

#include <stdio.h>

#include "cli/subcommands.h"

#define HELP_PURPOSE "a real-time dispatch server for ride-hailing and taxi fleets"

void help_print(const struct subcommand *subcommand);

/* The subcommands of `group`; or, for NULL, of the whole program. */
void help_print_group(FILE *to, const struct group *group);

/* Breaks `text` into lines that fit a terminal, and starts each with `margin`. */
void help_print_wrapped(const char *margin, const char *text);

/* "--listen HOST:PORT" */
struct flag_usage {
    char text[96];
};
struct flag_usage help_flag_usage(const struct setting *row);
