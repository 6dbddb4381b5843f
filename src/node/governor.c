#include "node/governor.h"

#include "base/macros.h"

enum {
    STRAIN_MAX_MS = 1000,
    /* A stall of the whole process, however long, counts for no more than this. */
    LOOK_MAX_MS = 250,
    /* Short of this many, a crowd is served whole, however slow the machine. */
    CROWD_MAX = 6000,
    /* Searches are only ever to blame for a late loop, but then a few can be. */
    SEARCH_WEIGHT = 10,

    /* Just short of capacity, queues swing to several times the limit and back. A rider would
     * rather wait a second than be refused, so shedding starts only from this percent of it. */
    ONSET = 500,
    /* In percent of the limit, the delay at which no booking is taken. */
    BOOKINGS_END = 150,
    PACE_MEMORY_MS = 2000,
    PACE_MIN = 100,      /* A second. From here it can grow again after a standstill. */
    ROOM_SAVED_MS = 100, /* Bookings come in bursts, one with each turn of the loop. */

    USUAL_PING_SECONDS = 4,
};

/* In percent of the limit: the delay at which shedding starts, and at which it is total. With the
 * default limit, a step is refused only after 3 s, when its offer is in danger anyway. */
static const struct ramp {
    int64_t from, to;
} ramps[] = {
    [URGENCY_SEARCH] = {25, 50},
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

/* Shedding keeps the delay under the limit, which must not pass for the end of the load. */
static bool is_strained(const struct governor *governor)
{
    if (governor->delays.loop_ms >= governor->limit_ms)
        return true;
    int64_t bearable = governor->is_shedding ? ramps[URGENCY_SEARCH].from : ONSET;
    return governor->is_full || percent_of_limit(governor, URGENCY_SEARCH) >= bearable;
}

/* Half of a booking's work comes later, as steps and a bill, so short queues do not show that all
 * who ask can be served. Bookings get twice their recent pace with no delay, that same pace at half
 * of BOOKINGS_END, and nothing from there on. The pace settles where the delay holds still. */
static void make_room(struct governor *governor, int64_t elapsed_ms)
{
    governor->pace *= 1 - (double)elapsed_ms / PACE_MEMORY_MS;
    int64_t slack = MAX(BOOKINGS_END - percent_of_limit(governor, URGENCY_BOOKING), 0);
    double per_ms = MAX(governor->pace, PACE_MIN) / 1000 * 2 * (double)slack / BOOKINGS_END;
    governor->room = MIN(governor->room + per_ms * (double)elapsed_ms,
                         per_ms * (double)MAX(elapsed_ms, ROOM_SAVED_MS));
}

void governor_look(struct governor *governor, int64_t elapsed_ms, struct delays delays)
{
    governor->delays = delays;
    governor->is_full = governor->has_shed_booking;
    governor->has_shed_booking = false;
    make_room(governor, MIN(elapsed_ms, LOOK_MAX_MS));
    if (is_strained(governor)) {
        int64_t strain_ms = governor->strain_ms + MIN(elapsed_ms, LOOK_MAX_MS);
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

static bool admits_booking(struct governor *governor)
{
    if (governor->is_shedding && governor->room < 1) {
        governor->is_full = governor->has_shed_booking = true;
        return false;
    }
    governor->room = MAX(governor->room - 1, 0);
    governor->pace += 1000.0 / PACE_MEMORY_MS;
    return true;
}

/* The further up its ramp the delay is, the greater the share of an urgency that is shed. */
static bool escapes_ramp(struct governor *governor, enum urgency urgency)
{
    struct ramp ramp = ramps[urgency];
    int64_t whole = ramp.to - ramp.from;
    int64_t share = MAX(percent_of_limit(governor, urgency) - ramp.from, 0);
    governor->owed[urgency] += MIN(share, whole);
    if (governor->owed[urgency] < whole)
        return true;
    governor->owed[urgency] -= whole;
    return false;
}

bool governor_admits(struct governor *governor, enum urgency urgency)
{
    governor->calls[urgency]++;
    switch (urgency) {
    case URGENCY_SEARCH:
        return !governor->is_shedding || (!governor->is_full && escapes_ramp(governor, urgency));
    case URGENCY_BOOKING:
        return admits_booking(governor);
    case URGENCY_TRIP:
        return !governor->is_shedding || escapes_ramp(governor, urgency);
    default:
        return true;
    }
}

/* At ease, one lost ping does not take a driver off the map. Under load, a late one does not. */
unsigned governor_ping_seconds(const struct governor *governor, int64_t ttl_ms)
{
    int64_t seconds = governor->is_shedding
                          ? MIN(ttl_ms * 7 / 10000, INT64_C(3) * USUAL_PING_SECONDS)
                          : MIN(ttl_ms * 4 / 10000, USUAL_PING_SECONDS);
    return (unsigned)MAX(seconds, 1);
}
