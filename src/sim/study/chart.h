/* A line chart, as SVG. The page's style sheet colours each line by its class. */
#pragma once

#include "base/buf.h"
#include "base/mem.h"

enum { CHART_LINES_MAX = 2 };

struct chart_point {
    double x, y; /* `y` is not negative. */
};

struct chart {
    const char *title, *x_label; /* Plain words, with nothing to escape. */
    struct chart_line {
        const char *name;
        VEC(struct chart_point) points; /* From left to right. */
    } lines[CHART_LINES_MAX];
};

/* Writes a <figure>, and releases the lines. */
void chart_put(struct chart *chart, struct buf *out);
