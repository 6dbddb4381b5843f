#include "api/ping_json.h"

static const struct slice status_names[] = {
    [DRIVER_AVAILABLE] = SLICE_INIT("AVAILABLE"),
    [DRIVER_ASSIGNED] = SLICE_INIT("ASSIGNED"),
    [DRIVER_IN_TRANSIT] = SLICE_INIT("IN_TRANSIT"),
    [DRIVER_OFFLINE] = SLICE_INIT("OFFLINE"),
};

struct slice driver_status_name(enum driver_status status)
{
    return status_names[status];
}

bool driver_status_parse(struct slice name, enum driver_status *out)
{
    for (*out = 0; *out < ARRAY_LEN(status_names); ++*out)
        if (slice_eq(name, status_names[*out]))
            return true;
    return false;
}

static enum err get_status(yyjson_val *value, enum driver_status *out, struct diag *diag)
{
    if (json_is_absent(value))
        *out = DRIVER_STATUS_KEPT;
    else if (yyjson_is_uint(value) && yyjson_get_uint(value) < ARRAY_LEN(status_names))
        *out = (enum driver_status)yyjson_get_uint(value);
    else if (!driver_status_parse(json_slice(value), out))
        return FAIL(diag, ERR_INVALID,
                    "status: expected AVAILABLE, ASSIGNED, IN_TRANSIT or OFFLINE");
    return OK;
}

/* Negative, like an absent value, means unknown. */
static enum err get_reading(yyjson_val *value, const char *name, float *out, struct diag *diag)
{
    double reading = -1;
    TRY(json_get_double(value, name, -1e9, 1e9, &reading, diag));
    *out = (float)reading;
    return OK;
}

enum err ping_from_json(yyjson_val *object, struct ping *out, struct diag *diag)
{
    enum { DRIVER, LATITUDE, LONGITUDE, BEARING, SPEED, CATEGORY, STATUS, STAMP, LAT, LNG, COUNT };
    static const struct slice names[COUNT] = {
        SLICE_INIT("driver_uuid"),
        SLICE_INIT("latitude"),
        SLICE_INIT("longitude"),
        SLICE_INIT("bearing_degrees"),
        SLICE_INIT("speed_meters_per_sec"),
        SLICE_INIT("vehicle_category"),
        SLICE_INIT("status"),
        SLICE_INIT("timestamp_epoch_ms"),
        SLICE_INIT("lat"),
        SLICE_INIT("lng"),
    };
    yyjson_val *values[COUNT];
    if (!yyjson_is_obj(object))
        return FAIL(diag, ERR_INVALID, "expected an object");
    json_pick(object, names, values, COUNT);

    yyjson_val *lat = values[values[LATITUDE] != NULL ? LATITUDE : LAT];
    yyjson_val *lng = values[values[LONGITUDE] != NULL ? LONGITUDE : LNG];
    if (!yyjson_is_num(lat) || !yyjson_is_num(lng))
        return FAIL(diag, ERR_INVALID, "%s: expected a number of degrees",
                    yyjson_is_num(lat) ? "longitude" : "latitude");
    *out = (struct ping){.lat_deg = yyjson_get_num(lat), .lng_deg = yyjson_get_num(lng)};

    TRY(json_get_text(values[DRIVER], "driver_uuid", 1, DRIVER_ID_MAX, &out->driver, diag));
    TRY(json_get_text(values[CATEGORY], "vehicle_category", 0, CATEGORY_MAX, &out->category, diag));
    TRY(get_reading(values[BEARING], "bearing_degrees", &out->bearing_deg, diag));
    TRY(get_reading(values[SPEED], "speed_meters_per_sec", &out->speed_mps, diag));
    TRY(get_status(values[STATUS], &out->status, diag));

    double stamp_ms = 0; /* Phones give fractions of a millisecond. */
    if (json_get_double(values[STAMP], "", -0x1p62, 0x1p62, &stamp_ms, NULL) != OK)
        return FAIL(diag, ERR_INVALID, "timestamp_epoch_ms: expected a number of milliseconds");
    out->at_ms = (int64_t)stamp_ms;
    return OK;
}
