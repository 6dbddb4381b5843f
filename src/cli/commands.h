/* The subcommands. ERR_INVALID means wrong usage. */
#pragma once

#include "cli/settings.h"

enum err command_serve(const struct settings *settings, struct diag *diag);
enum err command_demo(const struct settings *settings, struct diag *diag);
enum err command_sim(const struct settings *settings, struct diag *diag);
enum err command_load(const struct settings *settings, struct diag *diag);
enum err command_token(const struct settings *settings, struct diag *diag);
enum err command_audit(const struct settings *settings, struct diag *diag);
enum err command_ring(const struct settings *settings, struct diag *diag);

enum err command_backup(const struct settings *settings, struct diag *diag);
enum err command_copy(const struct settings *settings, struct diag *diag);
enum err command_move(const struct settings *settings, struct diag *diag);
enum err command_forget(const struct settings *settings, struct diag *diag);
enum err command_prune(const struct settings *settings, struct diag *diag);
enum err command_restore(const struct settings *settings, struct diag *diag);

enum err command_relay(const struct settings *settings, struct diag *diag);
enum err command_sink_opensearch(const struct settings *settings, struct diag *diag);
enum err command_sink_s3(const struct settings *settings, struct diag *diag);

enum err command_trips_list(const struct settings *settings, struct diag *diag);
enum err command_trips_show(const struct settings *settings, struct diag *diag);
enum err command_trips_history(const struct settings *settings, struct diag *diag);
enum err command_trips_search(const struct settings *settings, struct diag *diag);
enum err command_cells_get(const struct settings *settings, struct diag *diag);
enum err command_cells_history(const struct settings *settings, struct diag *diag);
enum err command_cells_feed(const struct settings *settings, struct diag *diag);

enum err command_completion(const struct settings *settings, struct diag *diag);
enum err command_man(const struct settings *settings, struct diag *diag);
enum err command_config(const struct settings *settings, struct diag *diag);
enum err command_settings(const struct settings *settings, struct diag *diag);
