/* hailer relay */
#include "export/relay.h"

#include "cli/commands.h"

enum err command_relay(const struct settings *settings, struct diag *diag)
{
    return relay_run(&(struct relay_options){settings_store(settings), &settings->kafka,
                                             settings->metrics_listen},
                     diag);
}
