#include "trip/state.h"

#define FROM(state) (1U << TRIP_##state)
#define BEFORE_PICKUP (FROM(REQUESTED) | FROM(OFFERED) | FROM(ACCEPTED) | FROM(ARRIVING))

static const struct {
    struct slice name;
    enum trip_actor actor;
    unsigned from;
    enum trip_state to;
} events[TRIP_EVENT_COUNT] = {
    /* clang-format off */
    [ON_BOOK]           = {SLICE_INIT("booked"),            BY_RIDER,    FROM(NONE),                       TRIP_REQUESTED},
    [ON_OFFER]          = {SLICE_INIT("offered"),           BY_DISPATCH, FROM(REQUESTED),                  TRIP_OFFERED},
    [ON_ASSIGN]         = {SLICE_INIT("assigned"),          BY_SERVICE,  FROM(REQUESTED),                  TRIP_OFFERED},
    [ON_ACCEPT]         = {SLICE_INIT("accepted"),          BY_DRIVER,   FROM(OFFERED),                    TRIP_ACCEPTED},
    [ON_ARRIVE]         = {SLICE_INIT("arrived"),           BY_DRIVER,   FROM(ACCEPTED),                   TRIP_ARRIVING},
    [ON_START]          = {SLICE_INIT("started"),           BY_DRIVER,   FROM(ARRIVING),                   TRIP_IN_TRANSIT},
    [ON_COMPLETE]       = {SLICE_INIT("completed"),         BY_DRIVER,   FROM(IN_TRANSIT),                 TRIP_COMPLETED},
    [ON_BILL]           = {SLICE_INIT("billed"),            BY_DISPATCH, FROM(COMPLETED),                  TRIP_BILLED},
    [ON_DECLINE]        = {SLICE_INIT("declined"),          BY_DRIVER,   FROM(OFFERED),                    TRIP_REQUESTED},
    [ON_OFFER_TIMEOUT]  = {SLICE_INIT("offer_timeout"),     BY_DISPATCH, FROM(OFFERED),                    TRIP_REQUESTED},
    [ON_FENCE]          = {SLICE_INIT("fenced"),            BY_DISPATCH, FROM(REQUESTED),                  TRIP_REQUESTED},
    [ON_SEARCH_TIMEOUT] = {SLICE_INIT("no_driver"),         BY_DISPATCH, FROM(REQUESTED),                  TRIP_UNFULFILLED},
    [ON_DRIVER_CANCEL]  = {SLICE_INIT("driver_cancelled"),  BY_DRIVER,   FROM(ACCEPTED) | FROM(ARRIVING),  TRIP_REQUESTED},
    [ON_DRIVER_SILENT]  = {SLICE_INIT("driver_silent"),     BY_DISPATCH, FROM(ACCEPTED) | FROM(ARRIVING),  TRIP_REQUESTED},
    [ON_NO_SHOW]        = {SLICE_INIT("no_show"),           BY_DRIVER,   FROM(ARRIVING),                   TRIP_CANCELLED},
    [ON_RIDER_CANCEL]   = {SLICE_INIT("rider_cancelled"),   BY_RIDER,    BEFORE_PICKUP,                    TRIP_CANCELLED},
    [ON_SERVICE_CANCEL] = {SLICE_INIT("service_cancelled"), BY_SERVICE,  BEFORE_PICKUP | FROM(IN_TRANSIT), TRIP_CANCELLED},
    /* clang-format on */
};

static const struct slice state_names[TRIP_STATE_COUNT] = {
    [TRIP_NONE] = SLICE_INIT("NONE"),           [TRIP_REQUESTED] = SLICE_INIT("REQUESTED"),
    [TRIP_OFFERED] = SLICE_INIT("OFFERED"),     [TRIP_ACCEPTED] = SLICE_INIT("ACCEPTED"),
    [TRIP_ARRIVING] = SLICE_INIT("ARRIVING"),   [TRIP_IN_TRANSIT] = SLICE_INIT("IN_TRANSIT"),
    [TRIP_COMPLETED] = SLICE_INIT("COMPLETED"), [TRIP_BILLED] = SLICE_INIT("BILLED"),
    [TRIP_CANCELLED] = SLICE_INIT("CANCELLED"), [TRIP_UNFULFILLED] = SLICE_INIT("UNFULFILLED"),
};

enum trip_state trip_state_after(enum trip_state state, enum trip_event event)
{
    return events[event].from & 1U << state ? events[event].to : TRIP_NONE;
}

enum trip_actor trip_event_actor(enum trip_event event)
{
    return events[event].actor;
}

struct slice trip_state_name(enum trip_state state)
{
    return state_names[state];
}

struct slice trip_event_name(enum trip_event event)
{
    return events[event].name;
}

struct slice trip_actor_name(enum trip_actor actor)
{
    static const struct slice names[] = {
        [BY_DISPATCH] = SLICE_INIT("dispatch"),
        [BY_RIDER] = SLICE_INIT("rider"),
        [BY_DRIVER] = SLICE_INIT("driver"),
        [BY_SERVICE] = SLICE_INIT("service"),
    };
    return names[actor];
}

bool trip_state_parse(struct slice name, enum trip_state *out)
{
    for (*out = TRIP_REQUESTED; *out < TRIP_STATE_COUNT; ++*out)
        if (slice_eq(name, state_names[*out]))
            return true;
    return false;
}

bool trip_event_parse(struct slice name, enum trip_event *out)
{
    for (*out = 0; *out < TRIP_EVENT_COUNT; ++*out)
        if (slice_eq(name, events[*out].name))
            return true;
    return false;
}
