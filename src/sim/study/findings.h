/* What a study has found, and the two plain ways to print it. */
#pragma once

#include "base/buf.h"
#include "sim/study.h"

/* A fleet is enough only if it serves this share of all riders within the target wait. */
enum { ENOUGH_PERCENT = 90 };

struct finding {
    enum policy policy;
    uint32_t drivers;
    struct trial_result result;
};

struct findings {
    const struct study_options *options;
    const struct trip_file *file; /* NULL for a generated city. */
    VEC(struct ride) rides;
    double speed_mps;

    /* By fleet from the smallest, and within a fleet by policy, from the one that was asked for. */
    VEC(struct finding) trials;
    size_t policies, fleets;
};

static inline const struct finding *finding_at(const struct findings *findings, size_t fleet,
                                               size_t policy)
{
    return &findings->trials.items[fleet * findings->policies + policy];
}

const char *policy_name(enum policy policy);

/* Of all riders, the share picked up within the target wait. */
double finding_in_time_share(const struct findings *findings, const struct finding *finding);

/* The answer to "how many cars do I need?", as a sentence for one of the policies. */
void findings_put_answer(const struct findings *findings, size_t policy, struct buf *out);

void findings_put_text(const struct findings *findings, struct buf *out);
void findings_put_json(const struct findings *findings, struct buf *out);
