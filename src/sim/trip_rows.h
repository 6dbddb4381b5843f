/* Turns the rows under a trip file's header into rides or fixes. */
#pragma once

#include "sim/trip_file.h"
#include "sim/trip_header.h"

/* Adds to `file` in the order of the rows, with times since the epoch, and counts the rows that it
 * skips. `date_order` is "dmy", "mdy", or empty to learn it from the dates. */
enum err trip_rows_read(struct slice text, const struct trip_header *header,
                        struct slice date_order, struct trip_file *file, struct diag *diag);
