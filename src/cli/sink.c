/* hailer sink */
#include "cli/commands.h"
#include "export/archiver.h"
#include "export/indexer.h"

static struct sink_options options_of(const struct settings *settings)
{
    return (struct sink_options){&settings->kafka, settings->group, settings->metrics_listen};
}

enum err command_sink_opensearch(const struct settings *settings, struct diag *diag)
{
    struct sink_options options = options_of(settings);
    struct remote opensearch;
    if (settings->opensearch.url == NULL)
        return FAIL(diag, ERR_INVALID, "--opensearch: expected the URL of OpenSearch");
    enum err err = opensearch_init(&opensearch, &settings->opensearch, &settings->aws, diag);
    if (err == OK)
        err = indexer_run(&opensearch, settings->opensearch.index, &options, diag);
    remote_fini(&opensearch);
    return err;
}

enum err command_sink_s3(const struct settings *settings, struct diag *diag)
{
    struct sink_options options = options_of(settings);
    struct s3 s3;
    enum err err = s3_init(&s3, &settings->s3, &settings->aws, diag);
    if (err == OK)
        err = archiver_run(&s3, settings->archive_interval_ms, &options, diag);
    s3_fini(&s3);
    return err;
}
