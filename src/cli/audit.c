/* hailer audit */
#include "feed/audit.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/progress.h"
#include "cli/commands.h"
#include "cli/terminal.h"

/* A breach quotes users' ids. */
static void print_breach(const char *breach)
{
    progress_clear();
    terminal_print_line(stdout, "breach: ", breach);
}

enum err command_audit(const struct settings *settings, struct diag *diag)
{
    struct store_options options = settings_store(settings);
    struct shards shards;
    struct audit_totals totals;
    TRY(shards_open(&options, DB_READER, &shards, diag));
    enum err err =
        audit_store(&shards, &(struct audit_options){settings->clock_tolerance_ms, print_breach},
                    &totals, diag);
    progress_clear();
    shards_close(&shards);
    TRY(err);

    printf("%" PRIu64 " cells, %" PRIu64 " claims, %" PRIu64 " trips\n", totals.cells,
           totals.claims, totals.trips);
    for (enum trip_state state = 0; state < TRIP_STATE_COUNT; state++)
        if (totals.trips_in[state] > 0)
            printf("  %-12s %" PRIu64 "\n", trip_state_name(state).data, totals.trips_in[state]);
    if (totals.breaches > 0)
        return FAIL(diag, ERR_CONFLICT, "the audit found %" PRIu64 " %s", totals.breaches,
                    totals.breaches == 1 ? "breach" : "breaches");
    puts("clean: no overlapping claim, illegal transition or double bill");
    return OK;
}
