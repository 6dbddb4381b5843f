/* An attempt to claim a driver for one trip at one ref of its status.
 *
 * Usually that is a single append, at the ref after the driver's last claim known to be closed.
 * If it loses, the attempt reads the winner, and sees it closed or fences it before it tries
 * again. If the winner binds, or the store keeps failing, it gives up. */
#pragma once

#include "dispatch/memory.h"
#include "dispatch/why.h"
#include "trip/claim.h"

struct attempt {
    struct dispatch_task task;
    struct list link;
    struct timer timer;
    struct driver *driver;
    struct open_trip *trip; /* NULL once it has given up. */

    /* What to do about the trip when the attempt has its claim, or has let the trip go. */
    void (*settle)(struct dispatch *dispatch, struct open_trip *open);

    struct claim claim;
    uint32_t claim_ref;
    uint32_t eta_ms;
    struct buf why;        /* As JSON. */
    enum trip_event event; /* ON_OFFER or ON_ASSIGN. */
    bool is_claimed;       /* The claim is durable: the offer may be appended, at its ref only. */

    /* The operation under way, kept so that the identical one can be repeated. */
    void (*ask)(struct dispatch *dispatch, struct attempt *attempt);
    unsigned failures;
    struct claim rival;
    uint32_t rival_ref;
    struct trip_status fence;
    char *fence_text;
};

/* Makes the attempt the trip's, for the ref after its latest. */
void attempt_start(struct dispatch *dispatch, struct open_trip *open,
                   const struct assignee *assignee, const struct why *why, enum trip_event event,
                   void (*settle)(struct dispatch *, struct open_trip *));

/* Only for an attempt that has no operation under way. */
void attempt_end(struct dispatch *dispatch, struct attempt *attempt);

void attempt_wake(struct dispatch *dispatch, struct attempt *attempt);

void attempts_free(struct dispatch *dispatch);
