/* Makes an archive's cells safe to serve.
 *
 * Rows reach the archive each at its own pace, so it may have an offer without its claim, or a
 * claim without its trip. Left so, the first would let a driver be booked twice, and the second
 * would keep one from ever being booked again. Whatever end each row has lost, the result passes
 * the audit. Cells lost from the middle of a row are left for the audit to find. */
#pragma once

#include "export/restore/report.h"
#include "export/restore/stage.h"

void mend(struct stage *stage, struct restore_report *report);
