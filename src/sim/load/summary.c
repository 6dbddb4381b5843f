#include "sim/load/summary.h"

#include <inttypes.h>
#include <time.h>

#include "base/json_write.h"

static const char *const count_names[COUNT_KINDS] = {
    [COUNT_PINGS] = "pings",
    [COUNT_PINGS_REFUSED] = "pings_refused",
    [COUNT_PINGS_LOST] = "pings_lost",
    [COUNT_REQUESTS] = "requests",
    [COUNT_BOOKED] = "booked",
    [COUNT_OFFERED] = "offered",
    [COUNT_STEPS] = "steps",
    [COUNT_BILLED] = "billed",
    [COUNT_CANCELLED] = "cancelled",
    [COUNT_UNFULFILLED] = "unfulfilled",
    [COUNT_TURNED_AWAY] = "turned_away",
    [COUNT_SEARCHES] = "searches",
    [COUNT_SHED_SEARCHES] = "shed_searches",
    [COUNT_SHED_BOOKINGS] = "shed_bookings",
    [COUNT_SHED_STEPS] = "shed_steps",
};

/* Only what the server has confirmed has a rate. */
static const enum count rated[] = {COUNT_PINGS, COUNT_BOOKED, COUNT_OFFERED,
                                   COUNT_STEPS, COUNT_BILLED, COUNT_SEARCHES};

static const struct {
    const char *key, *label;
} latency_names[LATENCY_KINDS] = {
    [LATENCY_PING_BATCH] = {"ping_batch", "ping batch"},
    [LATENCY_BOOKING] = {"booking", "booking"},
    [LATENCY_OFFER] = {"offer", "request to offer"},
    [LATENCY_STEP] = {"step", "step"},
    [LATENCY_SEARCH] = {"search", "search"},
};

static const struct {
    const char *name;
    int percent;
} percentiles[] = {{"p50", 50}, {"p95", 95}, {"p99", 99}, {"max", 100}};

struct snapshot snapshot_take(const struct tally *tally, int64_t now_us)
{
    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    struct snapshot snapshot = {.at_us = now_us,
                                .cpu_us = cpu.tv_sec * 1000000 + cpu.tv_nsec / 1000};
    memcpy(snapshot.counts, tally->counts, sizeof snapshot.counts);
    return snapshot;
}

static double seconds(const struct window *window)
{
    return (double)MAX(window->to.at_us - window->from.at_us, 1) / 1e6;
}

static double rate(const struct window *window, enum count count)
{
    return (double)(window->to.counts[count] - window->from.counts[count]) / seconds(window);
}

static double cores(const struct window *window)
{
    return (double)(window->to.cpu_us - window->from.cpu_us) / 1e6 / seconds(window);
}

static double percentile_ms(const struct histogram *histogram, size_t index)
{
    return (double)histogram_percentile_us(histogram, percentiles[index].percent) / 1000;
}

static int64_t shed(const int64_t *counts)
{
    return counts[COUNT_SHED_SEARCHES] + counts[COUNT_SHED_BOOKINGS] + counts[COUNT_SHED_STEPS];
}

void summary_progress(const struct tally *tally, const struct window *window, struct buf *out)
{
    int64_t errors = 0;
    for (size_t i = 0; i < tally->error_kinds; i++)
        errors += tally->errors[i].count;
    buf_printf(out,
               "%4" PRId64 " s  %.0f pings/s  %" PRId64 " requests  %" PRId64 " open  %" PRId64
               " billed  %" PRId64 " errors",
               window->to.at_us / 1000000, rate(window, COUNT_PINGS), tally->counts[COUNT_REQUESTS],
               tally_unfinished(tally), tally->counts[COUNT_BILLED], errors);
    if (shed(tally->counts) > 0)
        buf_printf(out, "  %" PRId64 " shed", shed(tally->counts));
}

/* Rounded down, so that 100.0 means all. */
static double percent_billed(const int64_t *counts)
{
    int64_t per_mille = counts[COUNT_BILLED] * 1000 / counts[COUNT_REQUESTS];
    return (double)per_mille / 10;
}

static void put_totals(const struct tally *tally, struct buf *out)
{
    const int64_t *counts = tally->counts;
    if (counts[COUNT_REQUESTS] > 0)
        buf_printf(out,
                   "trips     %" PRId64 " requested: %" PRId64 " billed (%.1f%%), %" PRId64
                   " unfulfilled, %" PRId64 " cancelled, %" PRId64 " unfinished\n",
                   counts[COUNT_REQUESTS], counts[COUNT_BILLED], percent_billed(counts),
                   counts[COUNT_UNFULFILLED], counts[COUNT_CANCELLED], tally_unfinished(tally));
    buf_printf(out, "pings     %" PRId64 " accepted, %" PRId64 " refused, %" PRId64 " lost\n",
               counts[COUNT_PINGS], counts[COUNT_PINGS_REFUSED], counts[COUNT_PINGS_LOST]);
    if (shed(counts) > 0)
        buf_printf(out,
                   "shed      %" PRId64 " searches, %" PRId64 " bookings, %" PRId64
                   " steps; %" PRId64 " riders gave up\n",
                   counts[COUNT_SHED_SEARCHES], counts[COUNT_SHED_BOOKINGS],
                   counts[COUNT_SHED_STEPS], counts[COUNT_TURNED_AWAY]);
    for (size_t i = 0; i < tally->error_kinds; i++) {
        const struct tally_error *error = &tally->errors[i];
        buf_printf(out, "errors    %" PRId64 " x %s: ", error->count, error->what);
        if (error->status != 0)
            buf_printf(out, "%d ", error->status);
        buf_printf(out, "%s\n", error->example.text);
    }
}

static void put_latencies(const struct tally *tally, struct buf *out)
{
    buf_printf(out, "\n%-16s", "latency, ms");
    for (size_t i = 0; i < ARRAY_LEN(percentiles); i++)
        buf_printf(out, " %9s", percentiles[i].name);
    for (enum latency latency = 0; latency < LATENCY_KINDS; latency++) {
        if (tally->latencies[latency].count == 0)
            continue;
        buf_printf(out, "\n%-16s", latency_names[latency].label);
        for (size_t i = 0; i < ARRAY_LEN(percentiles); i++)
            buf_printf(out, " %9.1f", percentile_ms(&tally->latencies[latency], i));
    }
    buf_put_char(out, '\n');
}

void summary_text(const struct tally *tally, const struct window *window, int64_t elapsed_us,
                  struct buf *out)
{
    put_totals(tally, out);
    buf_printf(out, "time      %.1f s, of which %.1f s under load\nachieved ",
               (double)elapsed_us / 1e6, seconds(window));
    for (size_t i = 0; i < ARRAY_LEN(rated); i++)
        if (i == 0 || tally->counts[rated[i]] > 0)
            buf_printf(out, "%s %.1f %s/s", i > 0 ? "," : "", rate(window, rated[i]),
                       count_names[rated[i]]);
    buf_printf(out, "\ngenerator %.2f of a core\n", cores(window));
    put_latencies(tally, out);
}

static void put_json_latencies(const struct tally *tally, struct buf *out)
{
    buf_put_char(json_key(out, "latency_ms"), '{');
    for (enum latency latency = 0; latency < LATENCY_KINDS; latency++) {
        const struct histogram *histogram = &tally->latencies[latency];
        buf_put_char(json_key(out, latency_names[latency].key), '{');
        buf_put_int(json_key(out, "count"), histogram->count);
        for (size_t i = 0; i < ARRAY_LEN(percentiles) && histogram->count > 0; i++)
            buf_printf(json_key(out, percentiles[i].name), "%.3f", percentile_ms(histogram, i));
        buf_put_char(out, '}');
    }
    buf_put_char(out, '}');
}

static void put_json_errors(const struct tally *tally, struct buf *out)
{
    buf_put_char(json_key(out, "errors"), '[');
    for (size_t i = 0; i < tally->error_kinds; i++) {
        const struct tally_error *error = &tally->errors[i];
        json_item(out);
        buf_printf(out, "{\"what\":\"%s\",\"count\":%" PRId64, error->what, error->count);
        if (error->status != 0)
            buf_put_int(json_key(out, "status"), error->status);
        json_put_string(json_key(out, "example"), slice_of(error->example.text));
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
}

void summary_json(const struct tally *tally, const struct window *window, int64_t elapsed_us,
                  struct buf *out)
{
    for (enum count count = 0; count < COUNT_KINDS; count++)
        buf_put_int(json_key(out, count_names[count]), tally->counts[count]);
    buf_put_int(json_key(out, "unfinished"), tally_unfinished(tally));
    buf_printf(json_key(out, "elapsed_seconds"), "%.3f", (double)elapsed_us / 1e6);
    buf_printf(json_key(out, "load_seconds"), "%.3f", seconds(window));
    buf_printf(json_key(out, "generator_cores"), "%.3f", cores(window));
    buf_put_char(json_key(out, "per_second"), '{');
    for (size_t i = 0; i < ARRAY_LEN(rated); i++)
        buf_printf(json_key(out, count_names[rated[i]]), "%.1f", rate(window, rated[i]));
    buf_put_char(out, '}');
    put_json_latencies(tally, out);
    put_json_errors(tally, out);
}
