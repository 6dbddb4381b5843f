#include "export/restore/mend.h"

#include <inttypes.h>

#include "base/log.h"
#include "trip/claim.h"

/* A longer run of lost claims is taken for damage, and left to the audit. */
enum { VOID_RUN_MAX = 100000 };

/* What is made here takes the time of the cell that it is made from. A later time would say that
 * the trip still held its driver during that driver's next trips. */
struct mender {
    struct stage *stage;
    struct restore_report *report;
    struct arena arena;
    struct buf body;
};

static void note(const char *kind, struct cell_key key, const char *why)
{
    LOG_INFO("%s: %.*s/%.*s/%" PRIu64 ": %s", kind, SLICE_ARG(key.row), SLICE_ARG(key.column),
             key.ref, why);
}

static struct trip_status begin(struct mender *mender, const struct cell *cell)
{
    struct trip_status status;
    arena_clear(&mender->arena);
    mender->body.len = 0;
    enum err err = trip_status_parse(cell, &mender->arena, &status, NULL);
    ASSERT(err == OK); /* The stage has read it, to put it on its list. */
    return status;
}

static bool add(struct mender *mender, struct cell_key key, struct slice body,
                const struct cell *source)
{
    return stage_add_made(mender->stage,
                          &(struct cell){key, body, .created_at_ms = source->created_at_ms});
}

/* Fills the refs between the end of a driver's row and a claim that was rebuilt past it. */
static void void_claims_before(struct mender *mender, struct cell_key key, const struct cell *offer)
{
    for (int run = 0; run < VOID_RUN_MAX && --key.ref > 0 && add(mender, key, CLAIM_VOID, offer);
         run++) {
        note("voided", key, "the archive has neither this claim nor an offer under it");
        mender->report->voided++;
    }
}

/* Left as it is, it would stay pending under the next, and the trip could yet take it up. */
static void void_claim(struct mender *mender, const struct cell *claim)
{
    stage_remove(mender->stage, claim->key);
    add(mender, claim->key, CLAIM_VOID, claim);
    note("voided", claim->key, "the archive lacks the step of the trip that it names");
    mender->report->voided++;
}

/* An offer says all that its claim did. Without it, the driver's next claim would take its ref. */
static void rebuild_claim(struct mender *mender, const struct cell *offer)
{
    struct trip_status status = begin(mender, offer);
    struct cell_key key = {status.driver, COLUMN_CLAIM, status.claim};
    struct claim claim = {.status_ref = status.ref};
    trip_id_parse(offer->key.row, &claim.trip);
    claim_put_json(&mender->body, &claim);
    if (!add(mender, key, buf_slice(&mender->body), offer))
        return; /* Two offers name it, which is for the audit to report. */
    note("rebuilt", key, "from the offer that names it");
    mender->report->rebuilt++;
    void_claims_before(mender, key, offer);
}

static void close_trip(struct mender *mender, const struct cell *latest)
{
    struct trip_status status = begin(mender, latest);
    struct trip_status next = trip_status_after(&status, ON_SERVICE_CANCEL, status.at_ms);
    next.reason = SLICE("restored");
    trip_status_put_json(&mender->body, &next);
    add(mender, (struct cell_key){latest->key.row, COLUMN_STATUS, latest->key.ref + 1},
        buf_slice(&mender->body), latest);
    note("closed", latest->key, "a live trip without its claim or its request");
    mender->report->closed++;
}

void mend(struct stage *stage, struct restore_report *report)
{
    struct mender mender = {.stage = stage, .report = report};
    struct cell cell;
    while (stage_next(stage, LIST_UNCLAIMED, &cell))
        rebuild_claim(&mender, &cell);
    while (stage_next(stage, LIST_UNBACKED, &cell))
        close_trip(&mender, &cell);
    while (stage_next(stage, LIST_DANGLING, &cell)) {
        stage_remove(stage, cell.key);
        note("left out", cell.key, "the archive lacks the step of the trip that it names");
    }
    while (stage_next(stage, LIST_UNRESOLVED, &cell))
        void_claim(&mender, &cell);
    arena_fini(&mender.arena);
    buf_fini(&mender.body);
}
