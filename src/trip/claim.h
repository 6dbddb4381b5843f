/* A driver's `claim` cell: the intent to offer one trip, at one ref of its status.
 *
 * A driver's next claim may be appended only by someone who has seen the last one closed, and an
 * offer only under a claim. So at most one trip binds a driver, whatever any clock says. */
#pragma once

#include "trip/id.h"
#include "trip/status.h"

struct claim {
    struct trip_id trip;
    uint32_t status_ref;
};

/* The body that a restore gives a claim whose trip, or the claim itself, is lost. It only keeps
 * the refs consecutive. It is never a driver's last, so dispatch never reads it. */
#define CLAIM_VOID SLICE("{\"void\":true}")

enum claim_verdict {
    CLAIM_PENDING, /* Status cell `status_ref` is absent: the offer may still come. */
    CLAIM_BINDS,
    CLAIM_CLOSED, /* For ever. */
};

/* `statuses` are consecutive cells of the claimed trip, up to its latest, and begin no later
 * than the claim's ref. */
enum claim_verdict claim_judge(const struct claim *claim, struct slice driver,
                               const struct trip_status *statuses, size_t count);

void claim_put_json(struct buf *out, const struct claim *claim);

enum err claim_parse(const struct cell *cell, struct arena *arena, struct claim *out,
                     struct diag *diag);
