/* What the people on a trip may see of it.
 *
 * A rider learns nothing of a driver who has not accepted. A driver learns where the rider waits,
 * after accepting also where they go, and never who they are. Neither reads what another has
 * written as a reason. */
#pragma once

#include "trip/trip.h"

bool trip_is_of_rider(const struct trip *trip, struct slice rider);

/* Whether it is offered to the driver, or the driver has accepted and not yet ended it. */
bool trip_is_with_driver(const struct trip *trip, struct slice driver);

/* Whether the rider may know where the driver is. */
bool trip_is_under_way(const struct trip *trip);

struct trip_status trip_status_for_rider(const struct trip_status *status);
void trip_put_for_rider(struct buf *out, const struct trip *trip);

/* Of a trip that is no longer with the driver, only how it ended for that driver. */
void trip_put_for_driver(struct buf *out, const struct trip *trip, struct slice driver);
