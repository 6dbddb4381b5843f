/* Bookings, steps, reads and events of trips. */
#include "api/handlers.h"
#include "base/json_write.h"

#define TRIPS_PATH "/v1/dispatch/trips/"

/* /ride ends as soon as one round has run. Only a store in trouble makes it wait this long. */
enum { RIDE_WAIT_MS = 10000 };

/* A request whose reply comes later. */
struct pending {
    union {
        struct caller caller;
        struct historian historian;
    };
    struct api *api;
    struct exchange *exchange;
    void (*reply)(const struct pending *pending, const struct trip *trip);
};

static void on_trip(struct caller *caller, enum err err, const struct trip *trip,
                    const char *detail)
{
    struct pending *pending = CONTAINER_OF(caller, struct pending, caller);
    if (err == OK)
        pending->reply(pending, trip);
    else
        reply_error(pending->exchange, err, detail);
    free(pending);
}

static struct pending *defer(const struct call *call,
                             void (*reply)(const struct pending *, const struct trip *))
{
    struct pending *pending = mem_alloc(sizeof *pending);
    *pending = (struct pending){
        .caller.done = on_trip, .api = call->api, .exchange = call->exchange, .reply = reply};
    return pending;
}

static struct slice json_of(struct api *api, const struct trip *trip)
{
    api->out.len = 0;
    trip_put_json(&api->out, trip);
    return buf_slice(&api->out);
}

static void reply_trip(const struct pending *pending, const struct trip *trip)
{
    reply_json(pending->exchange, 200, json_of(pending->api, trip));
}

static void reply_created(const struct pending *pending, const struct trip *trip)
{
    struct trip_name name;
    char location[sizeof TRIPS_PATH + TRIP_ID_LEN] = TRIPS_PATH;
    memcpy(location + sizeof TRIPS_PATH - 1, trip_id_format(trip->id, &name).data, TRIP_ID_LEN);
    exchange_reply(pending->exchange,
                   &(struct reply){201,
                                   SLICE("application/json"),
                                   {SLICE("location"), {location, sizeof location - 1}},
                                   json_of(pending->api, trip)});
}

static void reply_ride(const struct pending *pending, const struct trip *trip)
{
    struct trip_name name;
    struct slice id = trip_id_format(trip->id, &name);
    if (trip->status.state == TRIP_UNFULFILLED) {
        struct diag diag;
        diag_set(&diag, "no driver is free within reach; %s is closed", name.text);
        reply_error(pending->exchange, ERR_CONFLICT, diag.text);
        return;
    }
    bool has_driver = trip->status.state != TRIP_REQUESTED;
    struct buf *out = json_begin(pending->api);
    json_put_string(json_key(out, "trip_uuid"), id);
    json_put_string_or_null(json_key(out, "driver"), has_driver ? trip->status.driver : SLICE(""));
    json_put_string(json_key(out, "state"), trip_state_name(trip->status.state));
    reply_json(pending->exchange, 200, json_end(pending->api));
}

/* Finds wait=N among the preferences. A preference that cannot be met is no error. */
static int64_t preferred_wait_ms(struct slice preferences)
{
    while (preferences.len > 0) {
        struct slice preference = slice_cut(&preferences, ',');
        struct slice value = slice_cut(&preference, ';');
        double seconds;
        if (slice_eq_nocase(slice_trim(slice_cut(&value, '=')), SLICE("wait")) &&
            slice_to_double(slice_trim(value), &seconds) && seconds > 0)
            return (int64_t)MIN(seconds * 1000, BOOKING_WAIT_MAX_MS);
    }
    return 0;
}

static enum err start_booking(struct call *call, struct booking *out)
{
    const struct request *request = call->request;
    *out = (struct booking){
        .request = trip_request_default(node_options(call->api->node)->supply.default_category),
        .key = request_header(request, SLICE("idempotency-key")),
    };
    out->request.surge = 0; /* The pickup's, unless the body gives one. */
    if (out->key.data != NULL && (out->key.len == 0 || out->key.len > IDEMPOTENCY_KEY_MAX))
        return FAIL(&call->diag, ERR_INVALID, "Idempotency-Key: expected 1 to %d bytes",
                    IDEMPOTENCY_KEY_MAX);
    out->request.client = request_header(request, SLICE("x-client-uuid"));
    if (out->request.client.len > TRIP_CLIENT_MAX || !slice_is_utf8(out->request.client))
        return FAIL(&call->diag, ERR_INVALID, "X-Client-UUID: expected at most %d bytes of UTF-8",
                    TRIP_CLIENT_MAX);
    return OK;
}

enum err post_trip(struct call *call)
{
    struct booking booking;
    TRY(start_booking(call, &booking));
    TRY(trip_request_parse_booking(call->request->body, &call->api->arena, &booking.request,
                                   &call->diag));
    for (size_t i = 0; i < call->request->header_count && booking.wait_ms == 0; i++)
        if (slice_eq_nocase(call->request->headers[i].name, SLICE("prefer")))
            booking.wait_ms = preferred_wait_ms(call->request->headers[i].value);
    node_book(call->api->node, &booking, &defer(call, reply_created)->caller);
    return OK;
}

enum err post_ride(struct call *call)
{
    struct booking booking;
    double lat_deg;
    double lng_deg;
    TRY(start_booking(call, &booking));
    TRY(query_id(call, "rider", &booking.request.rider));
    TRY(query_degrees(call, "lat", "lng", &lat_deg, &lng_deg));
    TRY(place_from_degrees(lat_deg, lng_deg, &booking.request.pickup, &call->diag));
    TRY(query_text(call, "vehicle_category", TRIP_CATEGORY_MAX, &booking.request.category));
    booking.request.is_immediate = true;
    booking.wait_ms = RIDE_WAIT_MS;
    node_book(call->api->node, &booking, &defer(call, reply_ride)->caller);
    return OK;
}

static enum err path_trip(struct call *call, struct trip_id *out)
{
    if (!trip_id_parse(call->segments[0], out))
        return FAIL(&call->diag, ERR_NOT_FOUND, "no such trip: expected trip_ and a UUID");
    return OK;
}

static enum err take_step(struct call *call, struct slice verb)
{
    struct arena *arena = &call->api->arena;
    struct slice text = call->request->body.len > 0 ? call->request->body : SLICE("{}");
    struct trip_id id;
    yyjson_val *body;
    struct trip_step step;
    TRY(path_trip(call, &id));
    TRY(query_only(call, "")); /* A rider named there would go unseen, and a service be assumed. */
    TRY(json_parse_object(text, arena, &body, &call->diag));
    TRY(trip_step_parse(verb, body, (struct slice){0}, arena, &step, &call->diag));
    node_step(call->api->node, id, &step, &defer(call, reply_trip)->caller);
    return OK;
}

enum err post_step(struct call *call)
{
    return take_step(call, call->segments[1]);
}

enum err post_cancel(struct call *call)
{
    return take_step(call, SLICE("cancel"));
}

enum err post_assign(struct call *call)
{
    return take_step(call, SLICE("assign"));
}

enum err get_trip(struct call *call)
{
    struct trip_id id;
    TRY(path_trip(call, &id));
    node_get_trip(call->api->node, id, &defer(call, reply_trip)->caller);
    return OK;
}

static void on_history(struct historian *historian, enum err err, struct cells cells,
                       const char *detail)
{
    struct pending *pending = CONTAINER_OF(historian, struct pending, historian);
    if (err == OK) {
        struct buf *out = json_begin(pending->api);
        buf_put_char(json_key(out, "cells"), '[');
        for (size_t i = 0; i < cells.len; i++) {
            json_item(out);
            cell_put_json(out, &cells.items[i]);
        }
        buf_put_char(out, ']');
        reply_json(pending->exchange, 200, json_end(pending->api));
    } else {
        reply_error(pending->exchange, err, detail);
    }
    free(pending);
}

enum err get_history(struct call *call)
{
    struct trip_id id;
    TRY(path_trip(call, &id));
    struct pending *pending = defer(call, NULL);
    pending->historian.done = on_history;
    node_get_history(call->api->node, id, &pending->historian);
    return OK;
}

enum err get_events(struct call *call)
{
    struct slice names = query_find(call, "state");
    unsigned states = names.len > 0 ? 0 : ALL_STATES | EVENT_HINTS;
    while (names.len > 0) {
        struct slice name = slice_cut(&names, ',');
        enum trip_state state;
        if (slice_eq(name, SLICE("reposition")))
            states |= EVENT_HINTS;
        else if (trip_state_parse(name, &state))
            states |= 1U << state;
        else
            return FAIL(&call->diag, ERR_INVALID,
                        "state: expected states or reposition, such as OFFERED,BILLED");
    }

    struct slice cursor = request_header(call->request, SLICE("last-event-id"));
    return events_subscribe(node_events(call->api->node), call->exchange, cursor, states,
                            &call->diag);
}
