/* The hints that drivers have been given, and what came of them.
 *
 * A hint stands until the driver arrives, is given a trip, or plainly ignores it; no other is given
 * meanwhile. The next may not lead back. One who ignores a hint is left alone for a while, so that
 * somebody else is asked. */
#pragma once

#include "base/map.h"
#include "base/timers.h"
#include "match/host.h"

/* It holds at most one entry for each driver who was hinted in the last few hours. */
struct ledger {
    struct map entries;
    struct timers timers;
};

void ledger_init(struct ledger *ledger, uint64_t seed);
void ledger_fini(struct ledger *ledger);

enum stance { STANCE_OPEN, STANCE_ON_THE_WAY, STANCE_DEAF };

/* Judges an idle driver's hint by where the driver is now. Moves `*at` to the goal of one who is on
 * the way. Only an open driver may be given a new hint. */
enum stance ledger_review(struct ledger *ledger, int64_t now_ms, struct slice driver,
                          struct point *at);

/* Whether a hint from `from` to `to` would undo the driver's last. */
bool ledger_turns_back(const struct ledger *ledger, int64_t now_ms, struct slice driver,
                       struct point from, struct point to);

void ledger_add(struct ledger *ledger, int64_t now_ms, struct slice driver, struct point from,
                const struct hint *hint);
void ledger_end(struct ledger *ledger, struct slice driver);

bool ledger_hint_of(const struct ledger *ledger, int64_t now_ms, struct slice driver,
                    struct hint *out);

/* Forgets one entry that no longer matters. False if there is none. */
bool ledger_forget(struct ledger *ledger, int64_t now_ms);
