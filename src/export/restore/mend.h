/* Makes an archive's cells safe to serve.
 *
 * Rows reach the archive each at its own pace, so it may have an offer without its claim, or a
 * claim without its trip. Left so, the first would let a driver be booked twice, and the second
 * would keep one from ever being booked again. */
#pragma once

#include "export/restore/report.h"
#include "export/restore/stage.h"

void mend(struct stage *stage, struct restore_report *report);
