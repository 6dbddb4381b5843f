#include "trip/view.h"

#include "base/json_write.h"

bool trip_is_of_rider(const struct trip *trip, struct slice rider)
{
    return slice_eq(trip->request.rider, rider);
}

bool trip_is_with_driver(const struct trip *trip, struct slice driver)
{
    return trip_state_binds(trip->status.state) && slice_eq(trip->status.driver, driver);
}

bool trip_is_under_way(const struct trip *trip)
{
    return trip_state_binds(trip->status.state) && trip->status.state != TRIP_OFFERED;
}

struct trip_status trip_status_for_rider(const struct trip_status *status)
{
    struct trip_status shown = *status;
    shown.offers = shown.claim = 0;
    shown.why = (struct slice){0};
    if (status->accepted_at_ms == 0)
        shown.driver = (struct slice){0};
    if (trip_event_actor(status->event) != BY_RIDER)
        shown.reason = (struct slice){0};
    return shown;
}

void trip_put_for_rider(struct buf *out, const struct trip *trip)
{
    struct trip shown = *trip;
    shown.status = trip_status_for_rider(&trip->status);
    trip_put_json(out, &shown);
}

/* A driver who has passed a trip on does not learn what became of it. None learns of the bill. */
static void put_ended(struct buf *out, const struct trip *trip, struct slice driver)
{
    bool was_last = slice_eq(trip->status.driver, driver);
    enum trip_state state = was_last ? trip->status.state : TRIP_REQUESTED;
    struct slice state_name = trip_state_name(state == TRIP_BILLED ? TRIP_COMPLETED : state);
    struct trip_name name;
    buf_put_char(out, '{');
    json_put_string(json_key(out, "trip_uuid"), trip_id_format(trip->id, &name));
    json_put_string(json_key(out, "status"),
                    state == TRIP_REQUESTED ? SLICE("DISPATCHING") : state_name);
    json_put_string(json_key(out, "state"), state_name);
    buf_put_char(out, '}');
}

void trip_put_for_driver(struct buf *out, const struct trip *trip, struct slice driver)
{
    if (!trip_is_with_driver(trip, driver)) {
        put_ended(out, trip, driver);
        return;
    }
    struct trip shown = *trip;
    shown.request.rider = shown.request.metadata = shown.status.reason = (struct slice){0};
    if (!trip_is_under_way(trip))
        shown.request.dropoff = (struct place){0};
    trip_put_json(out, &shown);
}
