/* One node with its API on a port: all of `hailer serve`, and the server of `hailer demo`. */
#pragma once

#include "cli/settings.h"

/* Serves until SIGINT or SIGTERM. `listening`, unless NULL, is told HOST:PORT once it is open. */
enum err serve_run(const struct settings *settings,
                   void (*listening)(void *context, const char *address), void *context,
                   struct diag *diag);
