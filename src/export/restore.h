/* Rebuilds a store from its archive, on any back end and any number of shards.
 *
 * Cells keep their keys, bodies and times. They are written as copies: so they are not posted to
 * webhooks or streams again, and no position in the old feed holds in the new. */
#pragma once

#include "export/restore/report.h"
#include "export/s3.h"
#include "store/shards.h"

/* Blocks. The store must be empty. It is written only once the whole archive has been read. */
enum err restore(struct s3 *s3, const struct store_options *options, struct restore_report *report,
                 struct diag *diag);
