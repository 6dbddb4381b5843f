/* hailer store restore */
#include "export/restore.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/progress.h"
#include "cli/commands.h"

enum err command_restore(const struct settings *settings, struct diag *diag)
{
    struct store_options store = settings_store(settings);
    struct restore_report report = {0};
    struct s3 s3;
    enum err err = s3_init(&s3, &settings->s3, &settings->aws, diag);
    if (err == OK)
        err = restore(&s3, &store, &report, diag);
    progress_clear();
    s3_fini(&s3);
    TRY(err);

    printf("restored %" PRIu64 " cells from %" PRIu64 " objects; %" PRIu64 " repeats, %" PRIu64
           " ids in gaps, %" PRIu64 " trips closed, %" PRIu64 " claims rebuilt, %" PRIu64
           " voided\n",
           report.cells, report.objects, report.repeats, report.missing, report.closed,
           report.rebuilt, report.voided);
    TRY(command_audit(settings, diag));
    if (report.damaged > 0)
        return FAIL(diag, ERR_CORRUPT, "restored, but for %" PRIu64 " damaged objects or lines",
                    report.damaged);
    if (report.is_whole && report.closed + report.rebuilt + report.voided > 0)
        return FAIL(diag, ERR_CONFLICT,
                    "restored, but an archive with no gap needed mending: "
                    "the original store had a breach, or a whole shard is missing");
    return OK;
}
