/* Says what a trip file holds, and which of its rows were passed over and why. */
#pragma once

#include "base/buf.h"
#include "sim/trip_file.h"

/* Whole lines. */
void trip_report_text(const struct trip_file *file, struct buf *out);

/* Members of an object that the caller has opened. */
void trip_report_json(const struct trip_file *file, struct buf *out);
