/* The sink that writes the archive: one object for each day that a batch has cells of. */
#pragma once

#include "export/s3.h"
#include "export/sink.h"

/* As sink_run(). */
enum err archiver_run(struct s3 *s3, int64_t interval_ms, const struct sink_options *options,
                      struct diag *diag);
