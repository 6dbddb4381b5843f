#include "node/governor.h"

#include "base/macros.h"

enum {
    STRAIN_MAX_MS = 1000,
    /* A stall of the whole process, however long, strains no more than this. */
    STRAIN_PER_LOOK_MS = 250,
    /* Short of this many, a crowd is served whole, however slow the machine. */
    CROWD_MAX = 6000,
    /* Searches are only ever to blame for a late loop, but then a few can be. */
    SEARCH_WEIGHT = 10,
    USUAL_PING_SECONDS = 4,
};

/* In percent of the limit: the delay at which shedding starts, and at which it is total. With the
 * default limit, a step is refused only after 3 s, when its offer is in danger anyway. */
static const struct ramp {
    int64_t from, to;
} ramps[] = {
    [URGENCY_SEARCH] = {25, 50},
    [URGENCY_BOOKING] = {50, 150},
    [URGENCY_TRIP] = {1500, 2500},
};

/* A step waits for neither the feed nor a round. */
static int64_t delay_ms(const struct delays *delays, enum urgency urgency)
{
    int64_t own_ms = MAX(delays->loop_ms, delays->commit_ms);
    int64_t later_ms = MAX(delays->feed_ms, delays->match_ms);
    return urgency == URGENCY_TRIP ? own_ms : MAX(own_ms, later_ms);
}

static int64_t percent_of_limit(const struct governor *governor, enum urgency urgency)
{
    return delay_ms(&governor->delays, urgency) * 100 / governor->limit_ms;
}

/* The calls since the last look that had a part in the delay. */
static uint64_t weigh_calls(const struct governor *governor)
{
    const uint64_t *calls = governor->calls;
    uint64_t weight = calls[URGENCY_BOOKING] + calls[URGENCY_TRIP];
    if (governor->delays.loop_ms >= governor->limit_ms)
        weight += calls[URGENCY_SEARCH] * SEARCH_WEIGHT + calls[URGENCY_PING];
    return weight;
}

void governor_look(struct governor *governor, int64_t elapsed_ms, struct delays delays)
{
    governor->delays = delays;
    /* Shedding keeps the delay under the limit, which must not pass for the end of the load. */
    int64_t bearable = governor->is_shedding ? ramps[URGENCY_SEARCH].from : 100;
    if (percent_of_limit(governor, URGENCY_SEARCH) >= bearable) {
        int64_t strain_ms = governor->strain_ms + MIN(elapsed_ms, STRAIN_PER_LOOK_MS);
        governor->strain_ms = MIN(strain_ms, STRAIN_MAX_MS);
        governor->crowd += weigh_calls(governor);
    } else {
        governor->strain_ms = MAX(governor->strain_ms - elapsed_ms, 0);
    }
    for (enum urgency urgency = 0; urgency < URGENCY_COUNT; urgency++)
        governor->calls[urgency] = 0;

    if (governor->strain_ms == 0) {
        governor->crowd = 0;
        governor->is_shedding = false;
    } else if (governor->strain_ms == STRAIN_MAX_MS && governor->crowd >= CROWD_MAX) {
        governor->is_shedding = true;
    }
}

void governor_note_turn(struct governor *governor, int64_t turn_ms)
{
    governor->delays.loop_ms = MAX(governor->delays.loop_ms, turn_ms);
}

bool governor_admits(struct governor *governor, enum urgency urgency)
{
    governor->calls[urgency]++;
    if (!governor->is_shedding || urgency >= URGENCY_PING)
        return true;
    struct ramp ramp = ramps[urgency];
    int64_t whole = ramp.to - ramp.from;
    int64_t share = MAX(percent_of_limit(governor, urgency) - ramp.from, 0);
    governor->owed[urgency] += MIN(share, whole);
    if (governor->owed[urgency] < whole)
        return true;
    governor->owed[urgency] -= whole;
    return false;
}

/* At ease, one lost ping does not take a driver off the map. Under load, a late one does not. */
unsigned governor_ping_seconds(const struct governor *governor, int64_t ttl_ms)
{
    int64_t seconds = governor->is_shedding
                          ? MIN(ttl_ms * 7 / 10000, INT64_C(3) * USUAL_PING_SECONDS)
                          : MIN(ttl_ms * 4 / 10000, USUAL_PING_SECONDS);
    return (unsigned)MAX(seconds, 1);
}
