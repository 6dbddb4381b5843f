/* The steps that callers take, and the rules for who may take which, when. */
#pragma once

#include "base/json_read.h"
#include "trip/trip.h"

struct trip_step {
    enum trip_event event;
    struct slice person; /* The driver or the rider that the caller names, if any. */
    struct slice reason;
    struct slice meter; /* JSON, from a `complete` that carries a fare or extras. */
};

/* Reads the step called `verb` from `body`, and borrows from it and from `arena`. Where a driver
 * calls, `driver` is that driver, and a socket message's envelope is passed over.
 * ERR_NOT_FOUND means that there is no such verb. */
enum err trip_step_parse(struct slice verb, yyjson_val *body, struct slice driver,
                         struct arena *arena, struct trip_step *out, struct diag *diag);

/* ERR_CONFLICT, or OK with the event to record in `*event`. `*is_repeat` says instead that the
 * step has been taken already, and that there is nothing to record. */
enum err trip_step_judge(const struct trip *trip, const struct trip_step *step,
                         enum trip_event *event, bool *is_repeat, struct diag *diag);
