/* Bookings, steps, reads and events of trips. */
#include "api/access.h"
#include "api/handlers.h"
#include "api/own.h"
#include "base/json_write.h"
#include "trip/view.h"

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
    struct identity who;
    void (*reply)(const struct pending *pending, const struct trip *trip);
};

static void refuse(const struct pending *pending, enum err err, const char *detail,
                   const struct trip *trip)
{
    struct failure failure = own_failure(&pending->who, (struct failure){err, detail}, trip);
    reply_error(pending->exchange, failure.err, failure.detail);
}

static void on_trip(struct caller *caller, enum err err, const struct trip *trip,
                    const char *detail)
{
    struct pending *pending = CONTAINER_OF(caller, struct pending, caller);
    if (err == OK)
        pending->reply(pending, trip);
    else
        refuse(pending, err, detail, err == ERR_CONFLICT ? trip : NULL);
    free(pending);
}

static struct pending *defer(const struct call *call,
                             void (*reply)(const struct pending *, const struct trip *))
{
    struct pending *pending = mem_alloc(sizeof *pending);
    *pending = (struct pending){.caller.done = on_trip,
                                .api = call->api,
                                .exchange = call->exchange,
                                .who = *call->who,
                                .reply = reply};
    return pending;
}

static struct slice json_of(const struct pending *pending, const struct trip *trip)
{
    struct buf *out = &pending->api->out;
    out->len = 0;
    own_put_trip(out, &pending->who, trip);
    return buf_slice(out);
}

static void reply_trip(const struct pending *pending, const struct trip *trip)
{
    reply_json(pending->exchange, 200, json_of(pending, trip));
}

static void reply_if_own(const struct pending *pending, const struct trip *trip)
{
    if (owns_trip(&pending->who, trip))
        reply_trip(pending, trip);
    else
        refuse(pending, ERR_NOT_FOUND, NO_SUCH_TRIP, NULL);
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
                                   json_of(pending, trip)});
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
    bool has_driver = pending->who.role == ROLE_SERVICE ? trip->status.state != TRIP_REQUESTED
                                                        : trip->status.accepted_at_ms != 0;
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

static enum err read_booking(struct call *call, struct trip_request *request)
{
    TRY(own_id(call->who, "rider_uuid", &request->rider, &call->diag)); /* As the default. */
    TRY(trip_request_parse_booking(call->request->body, &call->api->arena, request, &call->diag));
    if (request->surge != 0 && call->who->role != ROLE_SERVICE)
        return FAIL(&call->diag, ERR_FORBIDDEN, "surge_multiplier: only a service may give it");
    return own_id(call->who, "rider_uuid", &request->rider, &call->diag);
}

enum err post_trip(struct call *call)
{
    struct booking booking;
    TRY(start_booking(call, &booking));
    TRY(read_booking(call, &booking.request));
    for (size_t i = 0; i < call->request->header_count && booking.wait_ms == 0; i++)
        if (slice_eq_nocase(call->request->headers[i].name, SLICE("prefer")))
            booking.wait_ms = preferred_wait_ms(call->request->headers[i].value);
    TRY(access_check_booking(call));
    node_book(call->api->node, &booking, &defer(call, reply_created)->caller);
    return OK;
}

enum err post_ride(struct call *call)
{
    struct booking booking;
    double lat_deg;
    double lng_deg;
    TRY(start_booking(call, &booking));
    TRY(own_query_id(call, "rider", &booking.request.rider));
    TRY(query_degrees(call, "lat", "lng", &lat_deg, &lng_deg));
    TRY(place_from_degrees(lat_deg, lng_deg, &booking.request.pickup, &call->diag));
    TRY(query_text(call, "vehicle_category", TRIP_CATEGORY_MAX, &booking.request.category));
    booking.request.is_immediate = true;
    booking.wait_ms = RIDE_WAIT_MS;
    TRY(access_check_booking(call));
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
    struct slice driver = call->who->role == ROLE_DRIVER ? identity_subject(call->who) : SLICE("");
    TRY(trip_step_parse(verb, body, driver, arena, &step, &call->diag));
    TRY(own_step(call->who, &step, &call->diag));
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
    node_get_trip(call->api->node, id, &defer(call, reply_if_own)->caller);
    return OK;
}

/* Without its place in the store, which would tell how much business there is. */
static enum err put_riders_cell(struct buf *out, const struct cell *cell, struct slice rider,
                                struct arena *arena)
{
    struct trip_status status;
    TRY(trip_status_parse(cell, arena, &status, NULL));
    if (!slice_eq(status.rider, rider))
        return ERR_NOT_FOUND;
    status = trip_status_for_rider(&status);
    buf_put_char(out, '{');
    json_put_string(json_key(out, "row_key"), cell->key.row);
    json_put_string(json_key(out, "column_name"), cell->key.column);
    buf_put_int(json_key(out, "ref_key"), (int64_t)cell->key.ref);
    trip_status_put_json(json_key(out, "body"), &status);
    json_put_bool(json_key(out, "is_deleted"), false);
    buf_put_int(json_key(out, "created_at_epoch_ms"), cell->created_at_ms);
    buf_put_char(out, '}');
    return OK;
}

static enum err reply_history(const struct pending *pending, struct cells cells,
                              struct arena *arena)
{
    struct buf *out = json_begin(pending->api);
    buf_put_char(json_key(out, "cells"), '[');
    for (size_t i = 0; i < cells.len; i++) {
        json_item(out);
        if (pending->who.role == ROLE_SERVICE)
            cell_put_json(out, &cells.items[i]);
        else
            TRY(put_riders_cell(out, &cells.items[i], identity_subject(&pending->who), arena));
    }
    buf_put_char(out, ']');
    reply_json(pending->exchange, 200, json_end(pending->api));
    return OK;
}

static void on_history(struct historian *historian, enum err err, struct cells cells,
                       const char *detail)
{
    struct pending *pending = CONTAINER_OF(historian, struct pending, historian);
    struct arena arena = {0};
    if (err == OK)
        err = reply_history(pending, cells, &arena);
    if (err != OK)
        refuse(pending, err, detail, NULL);
    arena_fini(&arena);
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
                            call->who->expires_at_ms, &call->diag);
}
