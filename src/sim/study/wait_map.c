#include "sim/study/wait_map.h"

#include "geo/hex.h"
#include "geo/trig.h"

enum {
    SIDE = 480,
    MARGIN_M = 1500,
    STRAYS_PER = 100, /* The frame leaves out one pickup in this many on each side. */
};

static const struct shade {
    double below_s;
    const char *colour, *label;
} shades[] = {
    {30, "#ffffb2", "under 30 s"}, {60, "#fed976", "to 1 min"},  {120, "#feb24c", "to 2 min"},
    {240, "#fd8d3c", "to 4 min"},  {480, "#e31a1c", "to 8 min"}, {INFINITY, "#800026", "longer"},
    {0, "#9aa0a6", "none served"},
};

/* Metres east and south of the first pickup. */
struct offset {
    double m[2];
};

static struct offset offset_of(const struct findings *findings, struct point point)
{
    const double m_per_e7 = EARTH_RADIUS_M * RADIANS_PER_E7;
    struct point origin = findings->rides.items[0].pickup;
    return (struct offset){{
        (double)point_east_e7(origin, point) * m_per_e7 * trig_cos_e7(origin.lat_e7),
        ((double)origin.lat_e7 - point.lat_e7) * m_per_e7,
    }};
}

/* A square. */
struct frame {
    struct offset middle;
    double side_m;
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return ORDER_OF(a, b);
}

static struct frame frame_of(const struct findings *findings)
{
    size_t count = findings->rides.len;
    double *sorted = mem_zalloc(count, sizeof *sorted);
    struct frame frame = {0};
    for (int axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < count; i++)
            sorted[i] = offset_of(findings, findings->rides.items[i].pickup).m[axis];
        qsort(sorted, count, sizeof *sorted, compare_doubles);
        double low = sorted[count / STRAYS_PER], high = sorted[count - 1 - count / STRAYS_PER];
        frame.middle.m[axis] = (low + high) / 2;
        frame.side_m = MAX(frame.side_m, high - low + 2 * MARGIN_M);
    }
    free(sorted);
    return frame;
}

struct request {
    struct hex hex;
    uint32_t wait_ms;
};

static int compare_hexes(const void *left, const void *right)
{
    const struct request *a = left, *b = right;
    return ORDER_OF(a->hex.index, b->hex.index);
}

static void put_corners(const struct findings *findings, struct frame frame, struct hex hex,
                        struct buf *out)
{
    struct point corners[HEX_CORNERS_MAX];
    for (size_t i = 0, count = hex_corners(hex, corners); i < count; i++) {
        struct offset at = offset_of(findings, corners[i]);
        for (int axis = 0; axis < 2; axis++)
            buf_printf(out, "%.1f ",
                       SIDE * (0.5 + (at.m[axis] - frame.middle.m[axis]) / frame.side_m));
    }
}

/* `requests` are all those of one hexagon. */
static void put_hex(const struct findings *findings, struct frame frame,
                    const struct request *requests, size_t count, struct buf *out)
{
    size_t served = 0;
    double total_s = 0;
    for (size_t i = 0; i < count; i++) {
        served += requests[i].wait_ms != WAIT_UNSERVED;
        total_s += requests[i].wait_ms != WAIT_UNSERVED ? requests[i].wait_ms / 1e3 : 0;
    }
    double mean_s = total_s / (double)MAX(served, 1);
    const struct shade *shade = served > 0 ? shades : &shades[ARRAY_LEN(shades) - 1];
    while (served > 0 && mean_s >= shade->below_s)
        shade++;

    bool is_quiet = count * 1000 < findings->rides.len;
    buf_printf(out, "<polygon fill=\"%s\"%s points=\"", shade->colour,
               is_quiet ? " class=\"quiet\"" : "");
    put_corners(findings, frame, requests->hex, out);
    buf_printf(out, "\"><title>%zu of %zu served", served, count);
    if (served > 0)
        buf_printf(out, ", mean wait %.0f s", mean_s);
    buf_put(out, SLICE("</title></polygon>\n"));
}

static void put_scale(struct frame frame, struct buf *out)
{
    double km = pow(10, floor(log10(frame.side_m / 3000)));
    buf_printf(out,
               "<path class=\"scale\" d=\"M12 %dh%.1f\"/><text x=\"12\" y=\"%d\">%g km</text>\n",
               SIDE - 12, SIDE * km * 1000 / frame.side_m, SIDE - 18, km);
}

void wait_map_put(const struct findings *findings, const struct finding *finding, struct buf *out)
{
    size_t count = findings->rides.len;
    struct request *requests = mem_zalloc(count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] =
            (struct request){hex_of(findings->rides.items[i].pickup), finding->result.wait_ms[i]};
    qsort(requests, count, sizeof *requests, compare_hexes);

    const char *name = policy_name(finding->policy);
    buf_printf(out,
               "<figure><figcaption>Mean wait by place of pickup <b class=\"%s\">%s</b>"
               "</figcaption>\n<svg class=\"map\" viewBox=\"0 0 %d %d\" role=\"img\" "
               "aria-label=\"Map of waits\">\n",
               name, name, SIDE, SIDE);
    struct frame frame = frame_of(findings);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && requests[end].hex.index == requests[first].hex.index)
            end++;
        put_hex(findings, frame, &requests[first], end - first, out);
    }
    put_scale(frame, out);
    buf_put(out, SLICE("</svg></figure>\n"));
    free(requests);
}

void wait_map_put_legend(struct buf *out)
{
    buf_put(out, SLICE("<p class=\"legend\">"));
    for (size_t i = 0; i < ARRAY_LEN(shades); i++)
        buf_printf(out, "<span><i style=\"background:%s\"></i>%s</span>\n", shades[i].colour,
                   shades[i].label);
    buf_put(out, SLICE("<span>Small hexagons have under 0.1% of the riders.</span></p>\n"));
}
