/* Sends fixes in gRPC batches, and counts what became of them. A ping is never retried, since a
 * newer one is on its way. */
#pragma once

#include "sim/city.h"
#include "sim/load/run.h"

struct pinger *pinger_new(struct run *run);
void pinger_free(struct pinger *pinger);

/* Adds a fix taken at `at_ms` to the batch, which is due when its earliest ping is. */
void pinger_add(struct pinger *pinger, uint32_t driver, struct fix fix, int64_t at_ms,
                int64_t due_us);

/* Sends the batch, unless it is empty. A full one goes by itself. */
void pinger_flush(struct pinger *pinger);

/* Between a driver's pings: what the options say, unless the server has asked to slow down. */
int64_t pinger_interval_us(const struct pinger *pinger);

bool pinger_is_idle(const struct pinger *pinger);

/* Since when pings have gone out with none answered, or TIME_NEVER. */
int64_t pinger_unanswered_since_us(const struct pinger *pinger);
