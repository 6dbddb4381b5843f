/* A node without sockets or a disk: supply, dispatch and the balance, on a clock that is set from
 * outside. Every append succeeds at once. Drivers and rides are known by number. */
#pragma once

#include "sim/trial.h"
#include "trip/state.h"

/* The drivers' side. `offered` may call office_step(). */
struct office_phones {
    void (*offered)(void *context, uint32_t driver, uint32_t ride);
    void (*hinted)(void *context, uint32_t driver, struct point to);
    /* Busy drivers are asked where they are when it matters, which spares most of their pings. */
    struct point (*locate)(void *context, uint32_t driver);
    void *context;
};

struct office *office_new(const struct trial_plan *plan, double speed_mps,
                          const struct office_phones *phones);
void office_free(struct office *office);

void office_set_clock(struct office *office, int64_t now_ms);

void office_ping(struct office *office, uint32_t driver, struct point at);
void office_book(struct office *office, uint32_t number, const struct ride *ride);

/* The step must be allowed. It takes effect by the end of the next office_dispatch(). */
void office_step(struct office *office, uint32_t driver, uint32_t ride, enum trip_event event);

/* Runs dispatch until it has nothing more to do at this time. */
void office_dispatch(struct office *office);

/* Gives the balance the turns that fell due in the last `elapsed_ms`. */
void office_balance(struct office *office, int64_t elapsed_ms);

/* Whether any trip is open. */
bool office_is_busy(const struct office *office);
