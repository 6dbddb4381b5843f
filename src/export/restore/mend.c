#include "export/restore/mend.h"

#include <inttypes.h>

#include "base/log.h"
#include "trip/claim.h"

/* What is made here takes the time of the cell that it is made from. A later time would say that
 * the trip still held its driver during that driver's next trips. */
struct mender {
    struct stage *stage;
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

static void add(struct mender *mender, struct cell_key key, const struct cell *source)
{
    stage_add(mender->stage, &(struct cell){key, buf_slice(&mender->body),
                                            .created_at_ms = source->created_at_ms});
}

/* An offer says all that its claim did. Without it, the driver's next claim would take its ref. */
static void rebuild_claim(struct mender *mender, const struct cell *offer)
{
    struct trip_status status = begin(mender, offer);
    struct cell_key key = {status.driver, COLUMN_CLAIM, status.claim};
    struct claim claim = {.status_ref = status.ref};
    trip_id_parse(offer->key.row, &claim.trip);
    claim_put_json(&mender->body, &claim);
    add(mender, key, offer);
    note("rebuilt", key, "from the offer that names it");
}

static void close_trip(struct mender *mender, const struct cell *latest)
{
    struct trip_status status = begin(mender, latest);
    struct trip_status next = trip_status_after(&status, ON_SERVICE_CANCEL, status.at_ms);
    next.reason = SLICE("restored");
    trip_status_put_json(&mender->body, &next);
    add(mender, (struct cell_key){latest->key.row, COLUMN_STATUS, latest->key.ref + 1}, latest);
    note("closed", latest->key, "a live trip without its claim or its request");
}

void mend(struct stage *stage, struct restore_report *report)
{
    struct mender mender = {.stage = stage};
    struct cell cell;
    while (stage_next(stage, LIST_UNCLAIMED, &cell))
        rebuild_claim(&mender, &cell);
    for (; stage_next(stage, LIST_UNBACKED, &cell); report->closed++)
        close_trip(&mender, &cell);
    while (stage_next(stage, LIST_DANGLING, &cell)) {
        stage_remove(stage, cell.key);
        note("left out", cell.key, "the archive lacks the step of the trip that it names");
    }
    arena_fini(&mender.arena);
    buf_fini(&mender.body);
}
