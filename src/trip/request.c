#include "trip/request.h"

#include <math.h>
#include <stdlib.h>

#include "base/epoch.h"
#include "base/json_read.h"
#include "base/json_write.h"

enum { DEFAULT_MAX_ETA_SECONDS = 600, SURGE_MAX = 20 };

enum { RIDER, PICKUP, DROPOFF, CATEGORY, SURGE, MAX_ETA, METADATA, BOOKING_MEMBERS };
enum { CREATED = BOOKING_MEMBERS, CLIENT, IMMEDIATE, CELL_MEMBERS };

static const struct slice members[CELL_MEMBERS] = {
    [RIDER] = SLICE_INIT("rider_uuid"),
    [PICKUP] = SLICE_INIT("pickup_location"),
    [DROPOFF] = SLICE_INIT("dropoff_location"),
    [CATEGORY] = SLICE_INIT("vehicle_category"),
    [SURGE] = SLICE_INIT("surge_multiplier"),
    [MAX_ETA] = SLICE_INIT("max_acceptable_eta_seconds"),
    [METADATA] = SLICE_INIT("metadata"),
    [CREATED] = SLICE_INIT("created_at_epoch_ms"),
    [CLIENT] = SLICE_INIT("client_uuid"),
    [IMMEDIATE] = SLICE_INIT("immediate"),
};

/* One body being read. A stored one is believed about its hexagons; a booking is not. */
struct source {
    struct slice text;
    struct arena *arena;
    bool is_stored;
    yyjson_val *values[CELL_MEMBERS];
};

struct trip_request trip_request_default(struct slice category)
{
    return (struct trip_request){
        .category = category, .surge = SURGE_NONE, .max_eta_seconds = DEFAULT_MAX_ETA_SECONDS};
}

enum err place_from_degrees(double lat_deg, double lng_deg, struct place *out, struct diag *diag)
{
    TRY(point_from_degrees(lat_deg, lng_deg, &out->at, diag));
    if (out->at.lat_e7 == 0 && out->at.lng_e7 == 0)
        return FAIL(diag, ERR_INVALID, "latitude and longitude are both 0: expected a real fix");
    out->hex = hex_of(out->at);
    return OK;
}

static enum err read_place(const struct source *source, size_t member, struct place *out,
                           struct diag *diag)
{
    enum { LATITUDE, LONGITUDE, HEX, ADDRESS, COUNT };
    static const struct slice names[COUNT] = {SLICE_INIT("latitude"), SLICE_INIT("longitude"),
                                              SLICE_INIT("h3_index"), SLICE_INIT("street_address")};
    const char *name = members[member].data;
    yyjson_val *values[COUNT];
    TRY(json_pick_strictly(source->values[member], name, names, values, COUNT, diag));
    if (!yyjson_is_num(values[LATITUDE]) || !yyjson_is_num(values[LONGITUDE]))
        return FAIL(diag, ERR_INVALID, "%s: expected numbers for latitude and longitude", name);

    double lat_deg = yyjson_get_num(values[LATITUDE]);
    double lng_deg = yyjson_get_num(values[LONGITUDE]);
    struct diag why;
    enum err err =
        json_get_text(values[ADDRESS], "street_address", 0, TRIP_ADDRESS_MAX, &out->address, &why);
    if (err == OK && source->is_stored && yyjson_is_str(values[HEX])) {
        out->hex.index = strtoull(yyjson_get_str(values[HEX]), NULL, 16);
        err = point_from_degrees(lat_deg, lng_deg, &out->at, &why);
    } else if (err == OK) {
        err = place_from_degrees(lat_deg, lng_deg, out, &why);
    }
    return err == OK ? OK : FAIL(diag, err, "%s: %s", name, why.text);
}

static enum err read_booking(const struct source *source, struct trip_request *out,
                             struct diag *diag)
{
    yyjson_val *const *values = source->values;
    TRY(json_get_text(values[RIDER], "rider_uuid", 1, PERSON_ID_MAX, &out->rider, diag));
    if (out->rider.len == 0)
        return FAIL(diag, ERR_INVALID, "rider_uuid: required");
    if (json_is_absent(values[PICKUP]))
        return FAIL(diag, ERR_INVALID, "pickup_location: required");
    TRY(read_place(source, PICKUP, &out->pickup, diag));
    if (!json_is_absent(values[DROPOFF]))
        TRY(read_place(source, DROPOFF, &out->dropoff, diag));
    TRY(json_get_text(values[CATEGORY], "vehicle_category", 1, TRIP_CATEGORY_MAX, &out->category,
                      diag));

    double surge = (double)out->surge / SURGE_NONE;
    TRY(json_get_double(values[SURGE], "surge_multiplier", 1, SURGE_MAX, &surge, diag));
    out->surge = (uint32_t)lround(surge * SURGE_NONE);

    int64_t max_eta = out->max_eta_seconds;
    TRY(json_get_int(values[MAX_ETA], "max_acceptable_eta_seconds", 1, TRIP_ETA_MAX_SECONDS,
                     &max_eta, diag));
    out->max_eta_seconds = (uint16_t)max_eta;

    if (!json_is_absent(values[METADATA]))
        out->metadata = json_member_as_given(source->text, "metadata", source->arena);
    if (out->metadata.len > TRIP_METADATA_MAX)
        return FAIL(diag, ERR_INVALID, "metadata: %zu bytes of JSON: expected at most %d",
                    out->metadata.len, TRIP_METADATA_MAX);
    return OK;
}

enum err trip_request_parse_booking(struct slice body, struct arena *arena,
                                    struct trip_request *request, struct diag *diag)
{
    struct source source = {.text = body, .arena = arena};
    yyjson_val *object;
    TRY(json_parse_object(body, arena, &object, diag));
    TRY(json_pick_strictly(object, "the booking", members, source.values, BOOKING_MEMBERS, diag));
    return read_booking(&source, request, diag);
}

enum err trip_request_parse(const struct cell *cell, struct arena *arena, struct trip_request *out,
                            struct diag *diag)
{
    struct source source = {.text = cell->body, .arena = arena, .is_stored = true};
    yyjson_val *object = json_parse(cell->body, arena);
    json_pick(object, members, source.values, CELL_MEMBERS);

    *out = (struct trip_request){
        .created_at_ms = yyjson_get_sint(source.values[CREATED]),
        .client = json_slice(source.values[CLIENT]),
        .is_immediate = yyjson_is_true(source.values[IMMEDIATE]),
    };
    /* A booking may leave things out, but its cell has them all filled in. */
    if (read_booking(&source, out, NULL) != OK || out->pickup.hex.index == 0 ||
        out->category.len == 0 || out->surge == 0 || out->max_eta_seconds == 0 ||
        !epoch_ms_is_sane(out->created_at_ms))
        return FAIL(diag, ERR_CORRUPT, "%.*s: the request cell is unreadable",
                    SLICE_ARG(cell->key.row));
    return OK;
}

static void put_place(struct buf *out, const struct place *place)
{
    if (place->hex.index == 0) {
        buf_put(out, SLICE("null"));
        return;
    }
    buf_put_char(out, '{');
    json_put_decimal(json_key(out, "latitude"), place->at.lat_e7, POINT_DECIMALS);
    json_put_decimal(json_key(out, "longitude"), place->at.lng_e7, POINT_DECIMALS);
    json_put_hex(json_key(out, "h3_index"), place->hex.index);
    if (place->address.len > 0)
        json_put_string(json_key(out, "street_address"), place->address);
    buf_put_char(out, '}');
}

void trip_request_put_members(struct buf *out, const struct trip_request *request)
{
    json_put_string_or_null(json_key(out, "rider_uuid"), request->rider);
    put_place(json_key(out, "pickup_location"), &request->pickup);
    put_place(json_key(out, "dropoff_location"), &request->dropoff);
    json_put_string(json_key(out, "vehicle_category"), request->category);
    json_put_decimal(json_key(out, "surge_multiplier"), request->surge, 3);
    buf_put_int(json_key(out, "max_acceptable_eta_seconds"), request->max_eta_seconds);
    if (request->metadata.len > 0)
        buf_put(json_key(out, "metadata"), request->metadata);
}

void trip_request_put_json(struct buf *out, const struct trip_request *request)
{
    buf_put_char(out, '{');
    trip_request_put_members(out, request);
    buf_put_int(json_key(out, "created_at_epoch_ms"), request->created_at_ms);
    if (request->client.len > 0)
        json_put_string(json_key(out, "client_uuid"), request->client);
    if (request->is_immediate)
        json_put_bool(json_key(out, "immediate"), true);
    buf_put_char(out, '}');
}
