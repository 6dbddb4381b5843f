#include "sim/study.h"

#include <errno.h>
#include <stdio.h>

#include "base/progress.h"
#include "sim/study/fleets.h"
#include "sim/study/report.h"
#include "sim/trip_report.h"

enum { GENERATED_RIDES_MAX = 20000000 };

/* A generated city is sized for the fleet that its riders would keep about half busy. So it is the
 * same city, whichever fleets are tried. */
enum { GENERATED_DRIVERS_PER_RIDE_PER_S = 1000 };

struct study {
    struct findings findings;
    enum policy policy;
    struct fleets fleets;
    FILE *report;
};

static bool is_given(const char *text)
{
    return text != NULL && text[0] != '\0';
}

static void print(struct buf *text, FILE *stream)
{
    fwrite(text->data, 1, text->len, stream);
    buf_fini(text);
}

static void show_progress(const void *context, size_t booked)
{
    const struct findings *findings = context;
    size_t done = findings->trials.len, trials = findings->fleets * findings->policies;
    progress_show(done * findings->rides.len + booked, trials * findings->rides.len,
                  "trial %zu of %zu", done + 1, trials);
}

static void run_trials(struct study *study, const struct demand *demand)
{
    struct findings *findings = &study->findings;
    const struct study_options *options = findings->options;
    struct trial_plan plan = {
        .accept_share = options->accept_share,
        .follow_share = options->follow_share,
        .offer_timeout_ms = options->offer_timeout_ms,
        .search_timeout_ms = options->search_timeout_ms,
        .max_eta_ms = options->max_eta_ms,
        .balance = options->balance,
        .seed = (uint64_t)options->seed,
        .watch = show_progress,
        .context = findings,
    };
    enum policy other = study->policy == POLICY_HAILER ? POLICY_NEAREST : POLICY_HAILER;
    findings->fleets = study->fleets.count;
    findings->policies = options->compare || is_given(options->report) ? 2 : 1;
    for (size_t i = 0; i < findings->fleets * findings->policies; i++) {
        plan.drivers = study->fleets.drivers[i / findings->policies];
        plan.policy = i % findings->policies == 0 ? study->policy : other;
        struct trial_result result =
            trial_run(&plan, demand, findings->rides.items, findings->rides.len);
        *VEC_PUSH(&findings->trials) = (struct finding){plan.policy, plan.drivers, result};
    }
    progress_clear();
}

static enum err report_failed(const struct study *study, enum err err, struct diag *diag)
{
    return FAIL(diag, err, "--report %s: %s", study->findings.options->report, strerror(errno));
}

static enum err write_report(const struct study *study, struct diag *diag)
{
    struct buf html = {0};
    report_put_html(&study->findings, &html);
    print(&html, study->report);
    bool has_failed = ferror(study->report) != 0;
    if (fclose(study->report) != 0 || has_failed)
        return report_failed(study, ERR_UNAVAILABLE, diag);
    return OK;
}

/* The report is opened first, so that a wrong path does not cost a whole sweep. */
static enum err conduct(struct study *study, const struct demand *demand, struct diag *diag)
{
    struct findings *findings = &study->findings;
    const struct study_options *options = findings->options;
    if (findings->rides.len == 0)
        return FAIL(diag, ERR_INVALID, "no rider came: raise --rate or --duration");
    if (is_given(options->report) && (study->report = fopen(options->report, "w")) == NULL)
        return report_failed(study, ERR_INVALID, diag);

    run_trials(study, demand);
    struct buf text = {0};
    (options->json ? findings_put_json : findings_put_text)(findings, &text);
    print(&text, stdout);
    return study->report != NULL ? write_report(study, diag) : OK;
}

/* Takes `demand`. */
static enum err study_demand(struct study *study, struct demand *demand, struct diag *diag)
{
    struct findings *findings = &study->findings;
    findings->speed_mps = demand_speed_mps(demand);
    for (struct ride ride; demand_next(demand, &ride);)
        *VEC_PUSH(&findings->rides) = ride;

    enum err err = conduct(study, demand, diag);
    for (size_t i = 0; i < findings->trials.len; i++)
        free(findings->trials.items[i].result.wait_ms);
    free(findings->trials.items);
    free(findings->rides.items);
    demand_free(demand);
    return err;
}

static enum err study_file(struct study *study, struct diag *diag)
{
    const struct study_options *options = study->findings.options;
    struct trip_file file;
    TRY(trip_file_read(options->trips, options->hints, &file, diag));
    trip_file_traces_to_rides(&file);
    study->findings.file = &file;

    enum err err;
    if (file.rides.len > 0) {
        err = study_demand(study, demand_replay(&file), diag);
    } else {
        struct buf text = {0};
        trip_report_text(&file, &text);
        print(&text, stderr);
        err = FAIL(diag, ERR_INVALID, "%s: no usable rows", options->trips);
    }
    study->findings.file = NULL;
    trip_file_fini(&file);
    return err;
}

static enum err study_generated(struct study *study, struct diag *diag)
{
    const struct study_options *options = study->findings.options;
    if (options->rate * (double)options->duration_ms / 1000 > GENERATED_RIDES_MAX)
        return FAIL(diag, ERR_INVALID, "--rate times --duration: expected at most %d rides",
                    GENERATED_RIDES_MAX);
    struct demand_plan plan = {
        .cities = 1,
        .drivers = (uint32_t)MAX(options->rate * GENERATED_DRIVERS_PER_RIDE_PER_S, 100),
        .rides_per_s = options->rate,
        .duration_ms = options->duration_ms,
        .seed = (uint64_t)options->seed,
    };
    return study_demand(study, demand_generate(&plan), diag);
}

enum err study_run(const struct study_options *options, struct diag *diag)
{
    struct study study = {.findings.options = options};
    if (strcmp(options->policy, policy_name(POLICY_NEAREST)) == 0)
        study.policy = POLICY_NEAREST;
    else if (strcmp(options->policy, policy_name(POLICY_HAILER)) != 0)
        return FAIL(diag, ERR_INVALID, "--policy \"%s\": expected hailer or nearest",
                    options->policy);
    struct diag why;
    if (fleets_parse(slice_of(options->fleets), &study.fleets, &why) != OK)
        return FAIL(diag, ERR_INVALID, "--drivers \"%s\": %s", options->fleets, why.text);
    return is_given(options->trips) ? study_file(&study, diag) : study_generated(&study, diag);
}
