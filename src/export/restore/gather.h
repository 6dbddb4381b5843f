/* Reads every object of an archive onto the stage. What is damaged is reported and passed over. */
#pragma once

#include "export/restore/report.h"
#include "export/restore/stage.h"
#include "export/s3.h"

enum err gather(struct s3 *s3, struct stage *stage, struct restore_report *report,
                struct diag *diag);
