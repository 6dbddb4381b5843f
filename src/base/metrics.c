#include "base/metrics.h"

#include "base/json_write.h"

/* Each ends with 0. The targets are among them: 50 ms for a ping, and 300, 800 and 1,500 ms for a
 * match. */
static const int64_t latency_bounds_us[] = {
    100,    250,    500,     1000,    2500,    5000,     10000,    25000,     50000, 100000,
    300000, 800000, 1500000, 3000000, 5000000, 10000000, 30000000, 120000000, 0};
static const int64_t wait_bounds_us[] = {1000000,   5000000,   15000000,   30000000,   60000000,
                                         120000000, 180000000, 240000000,  300000000,  420000000,
                                         600000000, 900000000, 1800000000, 3600000000, 0};

static const struct {
    const char *type;
    const int64_t *bounds_us;
} kinds[] = {
    [METRIC_COUNTER] = {"counter", NULL},
    [METRIC_GAUGE] = {"gauge", NULL},
    [METRIC_SECONDS] = {"gauge", NULL},
    [METRIC_SECONDS_TOTAL] = {"counter", NULL},
    [METRIC_LATENCY] = {"histogram", latency_bounds_us},
    [METRIC_WAIT] = {"histogram", wait_bounds_us},
};

void metrics_fini(struct metrics *out)
{
    buf_fini(&out->text);
    buf_fini(&out->labels);
}

void metrics_open(struct metrics *out, struct metric_family family)
{
    out->family = family;
    buf_printf(&out->text, "# HELP %s %s\n# TYPE %s %s\n", family.name, family.help, family.name,
               kinds[family.kind].type);
}

static struct buf *open_label(struct metrics *out, const char *name)
{
    buf_put_char(&out->labels, out->labels.len == 0 ? '{' : ',');
    buf_put(&out->labels, slice_of(name));
    buf_put(&out->labels, SLICE("=\""));
    return &out->labels;
}

void metrics_label(struct metrics *out, const char *name, struct slice value)
{
    struct buf *labels = open_label(out, name);
    for (const char *c = value.data; c < value.data + value.len; c++) {
        if (*c == '"' || *c == '\\' || *c == '\n')
            buf_put_char(labels, '\\');
        buf_put(labels, *c == '\n' ? SLICE("n") : (struct slice){c, 1});
    }
    buf_put_char(labels, '"');
}

void metrics_label_number(struct metrics *out, const char *name, int64_t value)
{
    buf_put_int(open_label(out, name), value);
    buf_put_char(&out->labels, '"');
}

/* Returns where the value goes. */
static struct buf *open_series(struct metrics *out, struct slice suffix)
{
    buf_put(&out->text, slice_of(out->family.name));
    buf_put(&out->text, suffix);
    buf_put(&out->text, buf_slice(&out->labels));
    buf_put(&out->text, out->labels.len > 0 ? SLICE("} ") : SLICE(" "));
    return &out->text;
}

static void put_count(struct metrics *out, struct slice suffix, int64_t count)
{
    buf_put_int(open_series(out, suffix), count);
    buf_put_char(&out->text, '\n');
}

void metrics_put(struct metrics *out, int64_t value)
{
    if (out->family.kind == METRIC_SECONDS || out->family.kind == METRIC_SECONDS_TOTAL) {
        json_put_decimal(open_series(out, SLICE("")), value, 3);
        buf_put_char(&out->text, '\n');
    } else {
        put_count(out, SLICE(""), value);
    }
    out->labels.len = 0;
}

void metrics_put_histogram(struct metrics *out, const struct histogram *histogram)
{
    size_t labels_len = out->labels.len;
    for (const int64_t *bound_us = kinds[out->family.kind].bounds_us; *bound_us != 0; bound_us++) {
        json_put_decimal(open_label(out, "le"), *bound_us, 6);
        buf_put_char(&out->labels, '"');
        put_count(out, SLICE("_bucket"), histogram_count_within(histogram, *bound_us));
        out->labels.len = labels_len;
    }
    metrics_label(out, "le", SLICE("+Inf"));
    put_count(out, SLICE("_bucket"), histogram->count);
    out->labels.len = labels_len;
    buf_printf(open_series(out, SLICE("_sum")), "%.6f\n", histogram->sum_us / 1e6);
    put_count(out, SLICE("_count"), histogram->count);
    out->labels.len = 0;
}

void metrics_counter(struct metrics *out, const char *name, const char *help, int64_t value)
{
    metrics_open(out, (struct metric_family){METRIC_COUNTER, name, help});
    metrics_put(out, value);
}

void metrics_gauge(struct metrics *out, const char *name, const char *help, int64_t value)
{
    metrics_open(out, (struct metric_family){METRIC_GAUGE, name, help});
    metrics_put(out, value);
}
