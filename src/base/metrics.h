/* Writes Prometheus's text format.
 *
 * There is no registry. Each module keeps plain numbers of its own, which cost it an addition, and
 * puts them here when somebody asks:
 *
 *     metrics_open(out, (struct metric_family){METRIC_GAUGE, "hailer_shard_up", "1 if well."});
 *     metrics_label_number(out, "shard", 3);
 *     metrics_put(out, 1);
 *
 * A label's values must come from a bounded set, and never from a client. */
#pragma once

#include "base/buf.h"
#include "base/histogram.h"

#define METRICS_CONTENT_TYPE SLICE("text/plain; version=0.0.4; charset=utf-8")

enum metric_kind {
    METRIC_COUNTER,
    METRIC_GAUGE,
    METRIC_SECONDS,       /* A gauge that is given in milliseconds. */
    METRIC_SECONDS_TOTAL, /* A counter that is. */
    METRIC_LATENCY,       /* A histogram from 0.1 ms to 2 minutes. */
    METRIC_WAIT,          /* A histogram from a second to an hour. */
};

struct metric_family {
    enum metric_kind kind;
    const char *name, *help; /* Literals. */
};

/* Zeroed, it is empty. */
struct metrics {
    struct buf text;
    struct metric_family family;
    struct buf labels;
};

void metrics_fini(struct metrics *out);

/* Starts a family. All its series must follow before the next. */
void metrics_open(struct metrics *out, struct metric_family family);

/* Labels the next series. `value` is UTF-8. */
void metrics_label(struct metrics *out, const char *name, struct slice value);
void metrics_label_number(struct metrics *out, const char *name, int64_t value);

void metrics_put(struct metrics *out, int64_t value);
void metrics_put_histogram(struct metrics *out, const struct histogram *histogram);

/* Each is a whole family of one series. */
void metrics_counter(struct metrics *out, const char *name, const char *help, int64_t value);
void metrics_gauge(struct metrics *out, const char *name, const char *help, int64_t value);

/* Memory, CPU time, descriptors and the release. It walks the descriptors, of which a server may
 * have a million, so keep it off a loop that serves. */
void metrics_put_process(struct metrics *out);
