/* The settings table in words. */
#pragma once

#include "cli/settings.h"

void help_print_flags(enum command command);

/* As a Markdown table, for docs/configuration.md. */
void help_print_table(enum command command);
