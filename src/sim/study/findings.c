#include "sim/study/findings.h"

#include "base/json_write.h"
#include "sim/trip_report.h"

const char *policy_name(enum policy policy)
{
    return policy == POLICY_NEAREST ? "nearest" : "hailer";
}

double finding_in_time_share(const struct findings *findings, const struct finding *finding)
{
    size_t in_time = 0;
    for (size_t i = 0; i < finding->result.requests; i++)
        in_time += finding->result.wait_ms[i] <= findings->options->target_wait_ms;
    return (double)in_time / (double)finding->result.requests;
}

/* The smallest fleet that is enough, or 0. */
static uint32_t drivers_needed(const struct findings *findings, size_t policy)
{
    for (size_t fleet = 0; fleet < findings->fleets; fleet++) {
        const struct finding *finding = finding_at(findings, fleet, policy);
        if (finding_in_time_share(findings, finding) * 100 >= ENOUGH_PERCENT)
            return finding->drivers;
    }
    return 0;
}

void findings_put_answer(const struct findings *findings, size_t policy, struct buf *out)
{
    uint32_t needed = drivers_needed(findings, policy);
    buf_printf(out, "To pick up %d%% of riders within %g s, %s needs ", ENOUGH_PERCENT,
               (double)findings->options->target_wait_ms / 1000,
               policy_name(finding_at(findings, 0, policy)->policy));
    if (needed == 0)
        buf_printf(out, "more than %u drivers.",
                   finding_at(findings, findings->fleets - 1, policy)->drivers);
    else if (needed == finding_at(findings, 0, policy)->drivers)
        buf_printf(out, "%u drivers or fewer.", needed);
    else
        buf_printf(out, "%u drivers, of the fleets tried.", needed);
}

static void put_row(const struct findings *findings, const struct finding *finding, struct buf *out)
{
    const struct trial_result *result = &finding->result;
    buf_printf(out, "%7u  %-7s %8zu %7.1f%% %7.1f%% %7.1f s %7.1f s %7.3f km %9zu\n",
               finding->drivers, policy_name(finding->policy), result->served,
               100.0 * (double)result->served / (double)result->requests,
               100 * finding_in_time_share(findings, finding), result->wait_mean_s,
               result->wait_p95_s, trial_empty_km_per_trip(result), result->hints);
}

void findings_put_text(const struct findings *findings, struct buf *out)
{
    if (findings->file != NULL)
        trip_report_text(findings->file, out);
    else
        buf_printf(out, "city      generated, with %zu trips\n", findings->rides.len);
    if (findings->file != NULL && findings->file->speed_mps != findings->speed_mps)
        buf_printf(out,
                   "assumed   %.1f km/h in a straight line, since the file gives no usable speed; "
                   "if it has drop-off times, name them with --columns dropoff_time=NAME\n",
                   findings->speed_mps * 3.6);
    buf_put(out, SLICE("\ndrivers  policy    served    share  in time mean wait  p95 wait"
                       " empty/trip     hints\n"));
    for (size_t i = 0; i < findings->trials.len; i++)
        put_row(findings, &findings->trials.items[i], out);
    for (size_t policy = 0; policy < findings->policies && findings->fleets > 1; policy++) {
        buf_put(out, policy == 0 ? SLICE("\n") : SLICE(""));
        findings_put_answer(findings, policy, out);
        buf_put_char(out, '\n');
    }
}

static void put_number(struct buf *out, const char *name, double value)
{
    buf_printf(json_key(out, name), "%.4f", value);
}

/* With nobody served, there is no mean to give. */
static void put_mean(struct buf *out, const char *name, const struct trial_result *result,
                     double value)
{
    if (result->served > 0)
        put_number(out, name, value);
    else
        buf_put(json_key(out, name), SLICE("null"));
}

static void put_members(const struct findings *findings, const struct finding *finding,
                        struct buf *out)
{
    const struct trial_result *result = &finding->result;
    json_put_string(json_key(out, "policy"), slice_of(policy_name(finding->policy)));
    buf_put_int(json_key(out, "drivers"), finding->drivers);
    buf_put_int(json_key(out, "requests"), (int64_t)result->requests);
    buf_put_int(json_key(out, "served"), (int64_t)result->served);
    put_number(out, "in_time_share", finding_in_time_share(findings, finding));
    put_mean(out, "wait_mean_seconds", result, result->wait_mean_s);
    put_mean(out, "wait_p50_seconds", result, result->wait_p50_s);
    put_mean(out, "wait_p95_seconds", result, result->wait_p95_s);
    put_mean(out, "empty_km_per_trip", result, trial_empty_km_per_trip(result));
    put_number(out, "pickup_km", result->pickup_m / 1000);
    put_number(out, "reposition_km", result->reposition_m / 1000);
    buf_put_int(json_key(out, "hints"), (int64_t)result->hints);
}

static void put_drivers_needed(const struct findings *findings, struct buf *out)
{
    buf_put_char(out, '{');
    for (size_t policy = 0; policy < findings->policies; policy++) {
        uint32_t needed = drivers_needed(findings, policy);
        json_key(out, policy_name(finding_at(findings, 0, policy)->policy));
        json_put_int_or_null(out, needed);
    }
    buf_put_char(out, '}');
}

void findings_put_json(const struct findings *findings, struct buf *out)
{
    buf_put_char(out, '{');
    put_members(findings, finding_at(findings, 0, 0), out);
    buf_put_int(json_key(out, "seed"), findings->options->seed);
    put_number(out, "speed_meters_per_sec", findings->speed_mps);
    if (findings->file != NULL)
        trip_report_json(findings->file, out);
    else
        buf_put_int(json_key(out, "skipped_rows"), 0);
    put_drivers_needed(findings, json_key(out, "drivers_needed"));
    buf_put_char(json_key(out, "runs"), '[');
    for (size_t i = 0; i < findings->trials.len; i++) {
        json_item(out);
        buf_put_char(out, '{');
        put_members(findings, &findings->trials.items[i], out);
        buf_put_char(out, '}');
    }
    buf_put(out, SLICE("]}\n"));
}
