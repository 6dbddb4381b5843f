/* A study as one HTML page that needs no script and no network. */
#pragma once

#include "sim/study/findings.h"

/* The findings hold both policies. */
void report_put_html(const struct findings *findings, struct buf *out);
