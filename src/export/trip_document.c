#include "export/trip_document.h"

#include "base/json_write.h"
#include "feed/trip_query.h"
#include "trip/trip.h"

#define FIELD(name, type) "\"" name "\":{\"type\":\"" type "\"}"
#define TIME_FIELD(name) "\"" name "\":{\"type\":\"date\",\"format\":\"epoch_millis\"}"

/* clang-format off */
const char trip_document_mapping[] =
    "{\"dynamic\":false,\"properties\":{"
    FIELD("trip_uuid", "keyword") ","
    TIME_FIELD("created_at_epoch_ms") ","

    FIELD("ref_key", "long") ","
    FIELD("state", "keyword") ","
    FIELD("reason", "keyword") ","
    FIELD("rider_uuid", "keyword") ","
    FIELD("driver_uuid", "keyword") ","
    TIME_FIELD("updated_at_epoch_ms") ","
    TIME_FIELD("accepted_at_epoch_ms") ","
    TIME_FIELD("started_at_epoch_ms") ","
    "\"fare\":{\"properties\":{"
        FIELD("currency", "keyword") ","
        FIELD("total_minor", "long") ","
        FIELD("distance_meters", "long") ","
        FIELD("duration_seconds", "long") "}},"

    FIELD("request_ref_key", "long") ","
    FIELD("vehicle_category", "keyword") ","
    FIELD("surge_multiplier", "float") ","
    FIELD("pickup_location", "geo_point") ","
    FIELD("pickup_address", "text") ","
    FIELD("dropoff_location", "geo_point") ","
    FIELD("dropoff_address", "text") "}}";
/* clang-format on */

/* One text for all updates, so that it is compiled once. */
#define SCRIPT                                                                                     \
    "if (ctx._source.getOrDefault(params.by, -1) < params.half[params.by]) "                       \
    "ctx._source.putAll(params.half); else ctx.op = 'noop'"

bool trip_document_takes(const struct cell *cell)
{
    struct trip_id id;
    return (slice_eq(cell->key.column, COLUMN_STATUS) ||
            slice_eq(cell->key.column, COLUMN_REQUEST)) &&
           trip_id_parse(cell->key.row, &id);
}

static int64_t booked_at_ms(struct slice row)
{
    struct trip_id id;
    int64_t at_ms = 0;
    trip_id_parse(row, &id);
    for (size_t i = 0; i < 6; i++)
        at_ms = at_ms << 8 | id.bytes[i];
    return at_ms;
}

static void begin(struct buf *out, const struct cell *cell, const char *version)
{
    buf_printf(out,
               "{\"update\":{\"_id\":\"%.*s\"}}\n{\"scripted_upsert\":true,\"upsert\":{},"
               "\"script\":{\"source\":\"" SCRIPT "\",\"params\":{\"by\":\"%s\",\"half\":{",
               SLICE_ARG(cell->key.row), version);
    json_put_string(json_key(out, "trip_uuid"), cell->key.row);
    buf_put_int(json_key(out, "created_at_epoch_ms"), booked_at_ms(cell->key.row));
    buf_put_int(json_key(out, version), (int64_t)cell->key.ref);
}

/* Every member is written, null or not, so that it replaces the one before. */
static void put_status(struct buf *out, const struct trip_status *status)
{
    json_put_string(json_key(out, "state"), trip_state_name(status->state));
    json_put_string(json_key(out, "reason"), trip_status_reason(status));
    json_put_string(json_key(out, "rider_uuid"), status->rider);
    json_put_string_or_null(json_key(out, "driver_uuid"),
                            status->state != TRIP_REQUESTED ? status->driver : (struct slice){0});
    json_put_int_or_null(json_key(out, "updated_at_epoch_ms"), status->at_ms);
    json_put_int_or_null(json_key(out, "accepted_at_epoch_ms"), status->accepted_at_ms);
    json_put_int_or_null(json_key(out, "started_at_epoch_ms"), status->started_at_ms);
    buf_put(json_key(out, "fare"),
            status->state == TRIP_BILLED && status->fare.len > 0 ? status->fare : SLICE("null"));
}

static void put_location(struct buf *out, const struct place *place)
{
    if (place->hex.index != 0)
        trip_query_put_point(out, place->at);
    else
        buf_put(out, SLICE("null"));
}

static void put_request(struct buf *out, const struct trip_request *request)
{
    if (request->category.len > 0) {
        json_put_string(json_key(out, "vehicle_category"), request->category);
        json_put_decimal(json_key(out, "surge_multiplier"), request->surge, 3);
    }
    put_location(json_key(out, "pickup_location"), &request->pickup);
    json_put_string_or_null(json_key(out, "pickup_address"), request->pickup.address);
    put_location(json_key(out, "dropoff_location"), &request->dropoff);
    json_put_string_or_null(json_key(out, "dropoff_address"), request->dropoff.address);
}

/* A tombstone, or a request that has lost its pickup. It takes the places out of the document. */
static bool is_erased(const struct cell *cell, struct arena *arena)
{
    return cell->is_deleted ||
           json_is_absent(yyjson_obj_get(json_parse(cell->body, arena), "pickup_location"));
}

enum err trip_document_put_update(struct buf *out, const struct cell *cell, struct arena *arena,
                                  struct diag *diag)
{
    if (slice_eq(cell->key.column, COLUMN_STATUS)) {
        struct trip_status status;
        TRY(trip_status_parse(cell, arena, &status, diag));
        begin(out, cell, "ref_key");
        put_status(out, &status);
    } else {
        struct trip_request request = {0};
        if (!is_erased(cell, arena))
            TRY(trip_request_parse(cell, arena, &request, diag));
        begin(out, cell, "request_ref_key");
        put_request(out, &request);
    }
    buf_put(out, SLICE("}}}}\n"));
    return OK;
}
