/* The subcommands. ERR_INVALID means wrong usage. */
#pragma once

#include "cli/settings.h"

enum err command_serve(const struct settings *settings, struct diag *diag);
enum err command_audit(const struct settings *settings, struct diag *diag);
enum err command_ring(const struct settings *settings, struct diag *diag);

enum err command_backup(const struct settings *settings, struct diag *diag);
enum err command_copy(const struct settings *settings, struct diag *diag);
enum err command_move(const struct settings *settings, struct diag *diag);
enum err command_forget(const struct settings *settings, struct diag *diag);
enum err command_prune(const struct settings *settings, struct diag *diag);
