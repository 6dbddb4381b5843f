/* Nothing that the user wrote reaches the page, not even the file's name, so nothing needs
 * escaping.
 */
#include "sim/study/report.h"

#include "sim/study/chart.h"
#include "sim/study/wait_map.h"
#include "sim/trip_report.h"

enum { PERIODS = 24 };

static const char head[] =
    "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
    "<title>Hailer simulation</title>\n<style>\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:#202124;max-width:1000px;margin:2em auto;"
    "padding:0 1em}\n"
    "h2{margin:1.6em 0 .4em}pre,.wide{overflow-x:auto}pre{font-size:13px;color:#5f6368}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "th,td{text-align:right;padding:.3em .6em;border-bottom:1px solid #e0e0e0;white-space:nowrap}\n"
    "section{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,380px),1fr));"
    "gap:1.5em}\n"
    "figure{margin:0}figcaption b{margin-left:.5em}svg{width:100%}\n"
    ".hailer{color:#1565c0}.nearest{color:#c45500}\n"
    "text{font-size:12px;fill:#5f6368}.grid{stroke:#e0e0e0}.scale{stroke:#5f6368;stroke-width:2}\n"
    "polyline{fill:none;stroke:currentColor;stroke-width:2}circle{fill:currentColor}\n"
    ".map{background:#eef1f4}polygon{stroke:#0003;stroke-width:.5}\n"
    ".quiet{transform:scale(.5);transform-box:fill-box;transform-origin:center}\n"
    ".legend span{margin-right:1em;display:inline-block}\n"
    ".legend i{display:inline-block;width:.9em;height:.9em;margin-right:.3em;"
    "border:1px solid #0003}\n"
    "</style>\n<h1>Hailer against nearest first</h1>\n";

static double mean_wait(const struct findings *findings, const struct finding *finding)
{
    (void)findings;
    return finding->result.wait_mean_s;
}

static double p95_wait(const struct findings *findings, const struct finding *finding)
{
    (void)findings;
    return finding->result.wait_p95_s;
}

static double served_percent(const struct findings *findings, const struct finding *finding)
{
    return 100.0 * (double)finding->result.served / (double)findings->rides.len;
}

static double in_time_percent(const struct findings *findings, const struct finding *finding)
{
    return 100 * finding_in_time_share(findings, finding);
}

static double empty_km(const struct findings *findings, const struct finding *finding)
{
    (void)findings;
    return trial_empty_km_per_trip(&finding->result);
}

static const struct measure {
    const char *title;
    double (*of)(const struct findings *findings, const struct finding *finding);
    int decimals;
    bool is_charted;
} measures[] = {
    {"Served, %", served_percent, 1, false}, {"In time, %", in_time_percent, 1, true},
    {"Mean wait, s", mean_wait, 0, true},    {"p95 wait, s", p95_wait, 0, true},
    {"Empty km a trip", empty_km, 3, true},
};

static void put_table(const struct findings *findings, struct buf *out)
{
    buf_put(out, SLICE("<div class=\"wide\"><table>\n<tr><th>Drivers<th>Policy"));
    for (size_t column = 0; column < ARRAY_LEN(measures); column++)
        buf_printf(out, "<th>%s", measures[column].title);
    for (size_t row = 0; row < findings->trials.len; row++) {
        const struct finding *finding = &findings->trials.items[row];
        const char *name = policy_name(finding->policy);
        buf_printf(out, "\n<tr><td>%u<td class=\"%s\">%s", finding->drivers, name, name);
        for (const struct measure *it = measures; it < measures + ARRAY_LEN(measures); it++)
            buf_printf(out, "<td>%.*f", it->decimals, it->of(findings, finding));
    }
    buf_printf(
        out,
        "\n</table></div>\n<p>A wait runs from request to pickup, over those served. In time "
        "is the share of all riders picked up within %g s. Empty is all driving without a "
        "rider, hints included.</p>\n",
        (double)findings->options->target_wait_ms / 1000);
}

static struct chart chart_of(const struct findings *findings, const char *title,
                             const char *x_label)
{
    struct chart chart = {.title = title, .x_label = x_label};
    for (size_t policy = 0; policy < CHART_LINES_MAX; policy++)
        chart.lines[policy].name = policy_name(finding_at(findings, 0, policy)->policy);
    return chart;
}

static void put_sweep(const struct findings *findings, struct buf *out)
{
    buf_put(out, SLICE("<h2>How many cars?</h2>\n<p>"));
    for (size_t policy = 0; policy < CHART_LINES_MAX; policy++) {
        findings_put_answer(findings, policy, out);
        buf_put(out, SLICE("<br>\n"));
    }
    buf_put(out, SLICE("</p><section>\n"));
    for (const struct measure *it = measures; it < measures + ARRAY_LEN(measures); it++) {
        if (!it->is_charted)
            continue;
        struct chart chart = chart_of(findings, it->title, "drivers");
        for (size_t i = 0; i < findings->trials.len; i++) {
            const struct finding *finding = &findings->trials.items[i];
            *VEC_PUSH(&chart.lines[i % CHART_LINES_MAX].points) =
                (struct chart_point){finding->drivers, it->of(findings, finding)};
        }
        chart_put(&chart, out);
    }
    buf_put(out, SLICE("</section>\n"));
}

static void trace_day(const struct findings *findings, const uint32_t *wait_ms,
                      struct chart_line *line)
{
    const struct ride *rides = findings->rides.items;
    int64_t period_ms = rides[findings->rides.len - 1].at_ms / PERIODS + 1;
    double total_s[PERIODS] = {0}, served[PERIODS] = {0};
    for (size_t i = 0; i < findings->rides.len; i++) {
        if (wait_ms[i] == WAIT_UNSERVED)
            continue;
        total_s[rides[i].at_ms / period_ms] += wait_ms[i] / 1e3;
        served[rides[i].at_ms / period_ms]++;
    }
    for (int i = 0; i < PERIODS; i++)
        if (served[i] > 0)
            *VEC_PUSH(&line->points) = (struct chart_point){(i + 0.5) * (double)period_ms / 3600e3,
                                                            total_s[i] / served[i]};
}

static void trace_spread(const struct findings *findings, const uint32_t *wait_ms,
                         struct chart_line *line)
{
    enum { STEP_MS = 20000, STEPS = 30 };
    size_t within[STEPS] = {0}, so_far = 0;
    for (size_t i = 0; i < findings->rides.len; i++)
        if (wait_ms[i] / STEP_MS < STEPS)
            within[wait_ms[i] / STEP_MS]++;
    for (int i = 0; i <= STEPS; i++) {
        *VEC_PUSH(&line->points) = (struct chart_point){
            i * STEP_MS / 60e3, 100.0 * (double)so_far / (double)findings->rides.len};
        so_far += i < STEPS ? within[i] : 0;
    }
}

static void put_fleet(const struct findings *findings, size_t fleet, struct buf *out)
{
    struct chart day = chart_of(findings, "Mean wait, s", "hours from the first request");
    struct chart spread = chart_of(findings, "Riders picked up, %", "minutes from the request");
    for (size_t policy = 0; policy < CHART_LINES_MAX; policy++) {
        const uint32_t *wait_ms = finding_at(findings, fleet, policy)->result.wait_ms;
        trace_day(findings, wait_ms, &day.lines[policy]);
        trace_spread(findings, wait_ms, &spread.lines[policy]);
    }
    buf_printf(out, "<h2>With %u drivers</h2>\n<section>\n",
               finding_at(findings, fleet, 0)->drivers);
    chart_put(&day, out);
    chart_put(&spread, out);
    for (size_t policy = 0; policy < CHART_LINES_MAX; policy++)
        wait_map_put(findings, finding_at(findings, fleet, policy), out);
    buf_put(out, SLICE("</section>\n"));
    wait_map_put_legend(out);
}

static void put_inputs(const struct findings *findings, struct buf *out)
{
    const struct study_options *options = findings->options;
    buf_printf(out,
               "<h2>What was simulated</h2>\n<p>%zu requests. Empty cars go in straight lines at "
               "%.1f km/h. Drivers accept %g%% of offers, and %g%% of drivers follow hints. Riders "
               "give up after %g s without a driver. Wait worth %g, seed %lld.</p>\n<pre>",
               findings->rides.len, findings->speed_mps * 3.6, 100 * options->accept_share,
               100 * options->follow_share, (double)options->search_timeout_ms / 1000,
               options->balance.wait_worth, (long long)options->seed);
    if (findings->file != NULL)
        trip_report_text(findings->file, out);
    buf_put(out, SLICE("</pre>\n"));
}

void report_put_html(const struct findings *findings, struct buf *out)
{
    ASSERT(findings->policies == CHART_LINES_MAX);
    buf_put(out, slice_of(head));
    put_table(findings, out);
    if (findings->fleets > 1)
        put_sweep(findings, out);
    put_fleet(findings, (findings->fleets - 1) / 2, out);
    put_inputs(findings, out);
    buf_put(out, SLICE("</html>\n"));
}
