/* The sink that keeps the trips' documents in OpenSearch.
 *
 * It writes only through an alias that it has made together with the mapping. Otherwise a deleted
 * index would come back by itself, with a guessed mapping that knows no places. */
#pragma once

#include "export/sink.h"
#include "feed/opensearch.h"

/* As sink_run(). */
enum err indexer_run(struct remote *opensearch, const char *index,
                     const struct sink_options *options, struct diag *diag);
