/* The drivers of a trial: what they do with offers and hints, and how far they drive empty. One who
 * has neither stays parked where the last ride ended. */
#pragma once

#include "sim/trial/office.h"

/* Borrows all four, and counts into `result`. */
struct cabs *cabs_new(const struct trial_plan *plan, const struct demand *demand,
                      const struct ride *rides, struct trial_result *result);
void cabs_free(struct cabs *cabs);

struct office *cabs_office(const struct cabs *cabs);

/* Brings every driver up to `now_ms`. */
void cabs_drive(struct cabs *cabs, int64_t now_ms);
