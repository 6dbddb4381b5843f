/* A trip's `status` cell: one step of its life, with all that the next step needs to know. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "trip/columns.h"
#include "trip/state.h"

enum { TRIP_REASON_MAX = 256 };

/* Times are epoch milliseconds, and 0 where they do not apply. */
struct trip_status {
    uint32_t ref;
    uint32_t offers; /* How many the trip has had. */
    uint32_t claim;  /* The ref of the driver's claim that backs the offer. */
    enum trip_state state : 8;
    enum trip_event event : 8;
    struct slice rider;
    struct slice driver; /* Whom the step concerns: also the one who has just let go. */
    struct slice reason; /* The caller's own words, if any. */
    struct slice fare;   /* JSON: the meter's reading when COMPLETED, the payment when BILLED. */
    struct slice why;    /* JSON: how an offer's driver was chosen. Written, and never read back. */
    int64_t at_ms;
    int64_t searching_since_ms;
    int64_t offer_expires_at_ms;
    int64_t pickup_at_ms; /* The estimate. */
    int64_t accepted_at_ms;
    int64_t started_at_ms;
};

/* The status that follows `status` on `event`, which the table must allow. It borrows from
 * `status`. The caller adds what only it knows: an offer's driver, a reason, a fare. */
struct trip_status trip_status_after(const struct trip_status *status, enum trip_event event,
                                     int64_t now_ms);

/* Gives the status its own copy of its text. Returns the block to free. */
char *trip_status_own(struct trip_status *status);

/* The caller's own words, or else the name of the event. */
static inline struct slice trip_status_reason(const struct trip_status *status)
{
    return status->reason.len > 0 ? status->reason : trip_event_name(status->event);
}

/* Equal statuses give equal bytes, which is what makes a repeated append identical. */
void trip_status_put_json(struct buf *out, const struct trip_status *status);

/* The result borrows from `arena`. */
enum err trip_status_parse(const struct cell *cell, struct arena *arena, struct trip_status *out,
                           struct diag *diag);
