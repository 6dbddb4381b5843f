/* The console: its files, which are built into the executable, and what it is told of the server.
 */
#pragma once

#include "base/error.h"

struct console_options {
    const char *tile_url; /* NULL or empty: there are no street tiles. */
    const char *tile_attribution;
    double demo_speedup; /* 0 unless the city is simulated. */
};

enum err console_check(const struct console_options *options, struct diag *diag);
