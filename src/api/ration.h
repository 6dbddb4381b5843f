/* How often each rider and driver may call, in a fixed amount of memory. Times are steady. */
#pragma once

#include "api/token.h"

/* `burst` calls may come at once. `seed` should be unknown to callers. Release it with free(). */
struct ration *ration_new(double calls_per_second, double burst, uint64_t seed);

/* Counts the calls, or returns false and counts nothing. A caller in debt is refused even 0. */
bool ration_admit(struct ration *ration, const struct identity *who, uint32_t calls,
                  int64_t now_us);

/* Counts more, for a call that turned out dear. The caller may end up in debt. */
void ration_charge(struct ration *ration, const struct identity *who, uint32_t calls,
                   int64_t now_us);
