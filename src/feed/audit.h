/* Checks a store against the promises, by replaying its feed in commit order.
 *
 * It remembers only open trips and each driver's last claim, and may run beside a live server. */
#pragma once

#include "store/reader.h"
#include "trip/state.h"

struct audit_totals {
    uint64_t cells, trips, claims, breaches;
    uint64_t trips_in[TRIP_STATE_COUNT];
};

/* Calls `report` with the words of each breach. An error means that the audit could not finish. */
enum err audit_store(struct reader *reader, void (*report)(const char *breach),
                     struct audit_totals *totals);
