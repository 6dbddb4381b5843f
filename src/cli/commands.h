/* The subcommands. ERR_INVALID means wrong usage. */
#pragma once

#include "cli/settings.h"

enum err command_serve(const struct settings *settings, struct diag *diag);
enum err command_audit(const struct settings *settings, struct diag *diag);
