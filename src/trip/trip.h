/* A trip as its cells add up, and as callers see it. */
#pragma once

#include "trip/id.h"
#include "trip/request.h"
#include "trip/status.h"

/* Borrows all its text, until trip_own() is called. */
struct trip {
    struct trip_id id;
    struct trip_request request;
    struct trip_status status; /* The latest. */
    struct slice passes;       /* Who has let the trip go, and how. See trip_passes_of(). */
    uint32_t route_pieces;     /* How many `route` cells there are, while in transit. */
};

/* Makes `status` the latest, and remembers a driver who passed with it. May use `arena`. */
void trip_advance(struct trip *trip, const struct trip_status *status, struct arena *arena);

/* Whether any status before this one can have been a pass. If not, nobody needs to read them. */
bool trip_status_follows_passes(const struct trip_status *status);

/* How often `driver` has let the trip go, and by which events, as a mask of 1 << event. */
struct passes {
    unsigned count, events;
};
struct passes trip_passes_of(const struct trip *trip, struct slice driver);

/* Gives the trip its own copy of its text. Returns the block to free. */
char *trip_own(struct trip *trip);

/* A copy that borrows only from `arena`. */
struct trip *trip_copy(const struct trip *trip, struct arena *arena);

void trip_put_json(struct buf *out, const struct trip *trip);

/* {trip_uuid, ref_key, state, trip}: the latest step, as streams and webhooks carry it. */
void trip_put_event(struct buf *out, const struct trip *trip);

/* The same, with a fare that the trip is not billed for yet. */
void trip_put_payment_event(struct buf *out, const struct trip *trip, struct slice fare);
