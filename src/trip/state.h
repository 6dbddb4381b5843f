/* The state table: what can happen to a trip, who does it, and what follows. */
#pragma once

#include "base/slice.h"

enum trip_state {
    TRIP_NONE, /* Before the booking; also the result of a move that is not allowed. */
    TRIP_REQUESTED,
    TRIP_OFFERED,
    TRIP_ACCEPTED,
    TRIP_ARRIVING,
    TRIP_IN_TRANSIT,
    TRIP_COMPLETED,
    TRIP_BILLED,
    TRIP_CANCELLED,
    TRIP_UNFULFILLED,
    TRIP_STATE_COUNT,
};

enum trip_event {
    ON_BOOK,
    ON_OFFER,
    ON_ASSIGN,
    ON_ACCEPT,
    ON_ARRIVE,
    ON_START,
    ON_COMPLETE,
    ON_BILL,
    ON_DECLINE,
    ON_OFFER_TIMEOUT,
    ON_FENCE,
    ON_SEARCH_TIMEOUT,
    ON_DRIVER_CANCEL,
    ON_DRIVER_SILENT,
    ON_NO_SHOW,
    ON_RIDER_CANCEL,
    ON_SERVICE_CANCEL,
    TRIP_EVENT_COUNT,
};

enum trip_actor { BY_DISPATCH, BY_RIDER, BY_DRIVER, BY_SERVICE };

enum trip_state trip_state_after(enum trip_state state, enum trip_event event);

/* Whether a driver is bound to a trip in this state. */
static inline bool trip_state_binds(enum trip_state state)
{
    return state >= TRIP_OFFERED && state <= TRIP_IN_TRANSIT;
}

/* Whether nothing can follow. */
static inline bool trip_state_is_final(enum trip_state state)
{
    return state >= TRIP_BILLED;
}

enum trip_actor trip_event_actor(enum trip_event event);

/* The names are string literals, so their `data` also serves as a C string. */
struct slice trip_state_name(enum trip_state state);
struct slice trip_event_name(enum trip_event event);
struct slice trip_actor_name(enum trip_actor actor);

bool trip_state_parse(struct slice name, enum trip_state *out);
bool trip_event_parse(struct slice name, enum trip_event *out);
