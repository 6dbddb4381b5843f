#include "sim/study/chart.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 280, LEFT = 48, RIGHT = 460, TOP = 12, BOTTOM = 236 };
enum { TICKS_MAX = 6, DOTS_MAX = 24 };

/* Whole steps of 1, 2 or 5 times a power of ten. */
struct axis {
    double low, step;
    int steps;
};

static struct axis axis_over(double low, double high)
{
    double least = (high > low ? high - low : 1) / TICKS_MAX;
    double step = pow(10, floor(log10(least)));
    for (int i = 0; step < least; i++)
        step *= i == 1 ? 2.5 : 2;
    low = floor(low / step) * step;
    return (struct axis){low, step, MAX((int)ceil((high - low) / step), 1)};
}

static double place(struct axis axis, double value, int from, int to)
{
    return from + (to - from) * (value - axis.low) / (axis.step * axis.steps);
}

static void put_axes(struct axis x, struct axis y, const char *x_label, struct buf *out)
{
    for (int i = 0; i <= y.steps; i++) {
        double value = y.low + i * y.step, at = place(y, value, BOTTOM, TOP);
        buf_printf(out,
                   "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                   "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.7g</text>\n",
                   LEFT, at, RIGHT, LEFT - 6, at + 4, value);
    }
    for (int i = 0; i <= x.steps; i++) {
        double value = x.low + i * x.step;
        buf_printf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.7g</text>\n",
                   place(x, value, LEFT, RIGHT), BOTTOM + 18, value);
    }
    buf_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
               (LEFT + RIGHT) / 2, HEIGHT - 6, x_label);
}

static void put_line(const struct chart_line *line, struct axis x, struct axis y, struct buf *out)
{
    const struct chart_point *points = line->points.items;
    buf_printf(out, "<g class=\"%s\"><polyline points=\"", line->name);
    for (size_t i = 0; i < line->points.len; i++)
        buf_printf(out, "%.1f,%.1f ", place(x, points[i].x, LEFT, RIGHT),
                   place(y, points[i].y, BOTTOM, TOP));
    buf_put(out, SLICE("\"/>\n"));
    for (size_t i = 0; i < line->points.len && line->points.len <= DOTS_MAX; i++)
        buf_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%.4g</title></circle>\n",
                   place(x, points[i].x, LEFT, RIGHT), place(y, points[i].y, BOTTOM, TOP),
                   points[i].y);
    buf_put(out, SLICE("</g>\n"));
}

void chart_put(struct chart *chart, struct buf *out)
{
    struct chart_line *const end = chart->lines + CHART_LINES_MAX;
    double left = INFINITY, right = 0, top = 0;
    buf_printf(out, "<figure><figcaption>%s", chart->title);
    for (const struct chart_line *line = chart->lines; line < end; line++) {
        buf_printf(out, " <b class=\"%s\">%s</b>", line->name, line->name);
        for (size_t i = 0; i < line->points.len; i++) {
            left = MIN(left, line->points.items[i].x);
            right = MAX(right, line->points.items[i].x);
            top = MAX(top, line->points.items[i].y);
        }
    }
    buf_printf(out, "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
               WIDTH, HEIGHT, chart->title);
    struct axis x = axis_over(MIN(left, right), right), y = axis_over(0, top);
    put_axes(x, y, chart->x_label, out);
    for (struct chart_line *line = chart->lines; line < end; line++) {
        put_line(line, x, y, out);
        free(line->points.items);
    }
    buf_put(out, SLICE("</svg></figure>\n"));
}
