#include "trip/status.h"

#include <inttypes.h>

#include "base/epoch.h"
#include "base/json_read.h"
#include "base/json_write.h"

struct trip_status trip_status_after(const struct trip_status *status, enum trip_event event,
                                     int64_t now_ms)
{
    struct trip_status next = *status;
    next.ref++;
    next.state = trip_state_after(status->state, event);
    next.event = event;
    next.at_ms = now_ms;
    next.reason = next.fare = next.why = (struct slice){0};
    next.offer_expires_at_ms = 0;
    ASSERT(next.state != TRIP_NONE);

    if (!trip_state_binds(status->state) && status->state != TRIP_COMPLETED)
        next.driver = (struct slice){0};
    if (!trip_state_binds(next.state))
        next.claim = 0;

    switch (next.state) {
    case TRIP_REQUESTED:
        /* A rider whose driver dropped out gets the whole search time again. */
        if (next.searching_since_ms == 0)
            next.searching_since_ms = now_ms;
        next.pickup_at_ms = next.accepted_at_ms = 0;
        break;
    case TRIP_OFFERED:
        next.offers++;
        break;
    case TRIP_ACCEPTED:
        next.searching_since_ms = 0;
        next.accepted_at_ms = now_ms;
        next.pickup_at_ms += now_ms - status->at_ms; /* The drive begins only now. */
        break;
    case TRIP_ARRIVING:
        next.pickup_at_ms = now_ms;
        break;
    case TRIP_IN_TRANSIT:
        next.started_at_ms = now_ms;
        break;
    case TRIP_CANCELLED:
    case TRIP_UNFULFILLED:
        next.searching_since_ms = next.pickup_at_ms = 0;
        break;
    default:
        break;
    }
    return next;
}

char *trip_status_own(struct trip_status *status)
{
    struct slice *texts[] = {&status->rider, &status->driver, &status->reason, &status->fare};
    return slice_own(texts, ARRAY_LEN(texts));
}

static inline void put_unless_zero(struct buf *out, const char *name, int64_t value)
{
    if (value != 0)
        buf_put_int(json_key(out, name), value);
}

void trip_status_put_json(struct buf *out, const struct trip_status *status)
{
    buf_put_char(out, '{');
    json_put_string(json_key(out, "state"), trip_state_name(status->state));
    json_put_string(json_key(out, "reason"), trip_status_reason(status));
    if (status->reason.len > 0)
        json_put_string(json_key(out, "event"), trip_event_name(status->event));
    json_put_string(json_key(out, "actor"), trip_actor_name(trip_event_actor(status->event)));
    json_put_string(json_key(out, "rider_uuid"), status->rider);
    if (status->driver.len > 0)
        json_put_string(json_key(out, "driver_uuid"), status->driver);
    put_unless_zero(out, "offers", status->offers);
    put_unless_zero(out, "claim", status->claim);
    put_unless_zero(out, "at", status->at_ms);
    put_unless_zero(out, "searching_since", status->searching_since_ms);
    put_unless_zero(out, "expires_at", status->offer_expires_at_ms);
    put_unless_zero(out, "pickup_at", status->pickup_at_ms);
    put_unless_zero(out, "accepted_at", status->accepted_at_ms);
    put_unless_zero(out, "started_at", status->started_at_ms);
    if (status->fare.len > 0)
        buf_put(json_key(out, "fare"), status->fare);
    if (status->why.len > 0)
        buf_put(json_key(out, "why"), status->why);
    buf_put_char(out, '}');
}

static bool is_in_range(const struct trip_status *status)
{
    const int64_t times[] = {
        status->at_ms,        status->searching_since_ms, status->offer_expires_at_ms,
        status->pickup_at_ms, status->accepted_at_ms,     status->started_at_ms};
    for (size_t i = 0; i < ARRAY_LEN(times); i++)
        if (!epoch_ms_is_sane(times[i]))
            return false;
    return status->rider.len <= PERSON_ID_MAX && status->driver.len <= PERSON_ID_MAX;
}

enum err trip_status_parse(const struct cell *cell, struct arena *arena, struct trip_status *out,
                           struct diag *diag)
{
    enum {
        STATE,
        REASON,
        EVENT,
        ACTOR,
        RIDER,
        DRIVER,
        OFFERS,
        CLAIM,
        AT,
        SINCE,
        EXPIRES,
        PICKUP,
        ACCEPTED,
        STARTED,
        FARE,
        COUNT
    };
    static const struct slice names[COUNT] = {
        SLICE_INIT("state"),           SLICE_INIT("reason"),     SLICE_INIT("event"),
        SLICE_INIT("actor"),           SLICE_INIT("rider_uuid"), SLICE_INIT("driver_uuid"),
        SLICE_INIT("offers"),          SLICE_INIT("claim"),      SLICE_INIT("at"),
        SLICE_INIT("searching_since"), SLICE_INIT("expires_at"), SLICE_INIT("pickup_at"),
        SLICE_INIT("accepted_at"),     SLICE_INIT("started_at"), SLICE_INIT("fare"),
    };
    yyjson_val *values[COUNT];
    yyjson_val *body = json_parse(cell->body, arena);
    json_pick(body, names, values, COUNT);

    /* The reason is the event's name, unless the caller gave one; then the event is spelled out. */
    bool has_reason = values[EVENT] != NULL;
    enum trip_state state;
    enum trip_event event;
    if (!trip_state_parse(json_slice(values[STATE]), &state) ||
        !trip_event_parse(json_slice(values[has_reason ? EVENT : REASON]), &event))
        return FAIL(diag, ERR_CORRUPT, "%.*s: status cell %" PRIu64 " is unreadable",
                    SLICE_ARG(cell->key.row), cell->key.ref);

    *out = (struct trip_status){
        .ref = (uint32_t)cell->key.ref,
        .offers = (uint32_t)yyjson_get_uint(values[OFFERS]),
        .claim = (uint32_t)yyjson_get_uint(values[CLAIM]),
        .state = state,
        .event = event,
        .rider = json_slice(values[RIDER]),
        .driver = json_slice(values[DRIVER]),
        .reason = json_slice(has_reason ? values[REASON] : NULL),
        .fare = values[FARE] != NULL ? json_compact(values[FARE], arena) : (struct slice){0},
        .at_ms = yyjson_get_sint(values[AT]),
        .searching_since_ms = yyjson_get_sint(values[SINCE]),
        .offer_expires_at_ms = yyjson_get_sint(values[EXPIRES]),
        .pickup_at_ms = yyjson_get_sint(values[PICKUP]),
        .accepted_at_ms = yyjson_get_sint(values[ACCEPTED]),
        .started_at_ms = yyjson_get_sint(values[STARTED]),
    };
    if (!is_in_range(out))
        return FAIL(diag, ERR_CORRUPT, "%.*s: status cell %" PRIu64 " has a value out of range",
                    SLICE_ARG(cell->key.row), cell->key.ref);
    if (trip_state_binds(state) && out->driver.len == 0)
        return FAIL(diag, ERR_CORRUPT, "%.*s: status cell %" PRIu64 " names no driver",
                    SLICE_ARG(cell->key.row), cell->key.ref);
    return OK;
}
