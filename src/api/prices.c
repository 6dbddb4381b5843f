/* Surge, and quotes. */
#include "api/handlers.h"
#include "base/system.h"
#include "node/quote.h"
#include "node/surge_log.h"

/* A request whose reply comes later. */
struct pending {
    struct quoter quoter;
    struct api *api;
    struct exchange *exchange;
    union {
        struct hex pickup;
        size_t changes;
    };
};

static struct pending *defer(const struct call *call)
{
    struct pending *pending = NEW(struct pending);
    pending->api = call->api;
    pending->exchange = call->exchange;
    return pending;
}

static void on_stored(void *context, enum err err, const char *detail)
{
    struct pending *pending = context;
    if (err == OK) {
        buf_put_int(json_key(json_begin(pending->api), "stored"), (int64_t)pending->changes);
        reply_json(pending->exchange, 200, json_end(pending->api));
    } else {
        reply_error(pending->exchange, err, detail);
    }
    free(pending);
}

enum err put_surge(struct call *call)
{
    struct arena *arena = &call->api->arena;
    yyjson_val *body, *array;
    struct surge_changes changes;
    TRY(json_parse_object(call->request->body, arena, &body, &call->diag));
    TRY(json_pick_strictly(body, "the body, which has only multipliers", &SLICE("multipliers"),
                           &array, 1, &call->diag));
    TRY(surge_changes_parse(array, system_epoch_ms(), arena, &changes, &call->diag));

    struct pending *pending = defer(call);
    pending->changes = changes.len;
    enum err err =
        surge_log_put(node_surge(call->api->node), changes, on_stored, pending, &call->diag);
    if (err != OK)
        free(pending);
    return err;
}

static void on_quote(struct quoter *quoter, const struct quote *quote)
{
    struct pending *pending = CONTAINER_OF(quoter, struct pending, quoter);
    struct buf *out = json_begin(pending->api);
    json_put_hex(json_key(out, "h3_index"), pending->pickup.index);
    json_put_decimal(json_key(out, "surge_multiplier"), quote->surge, 3);
    if (quote->eta_ms == UINT32_MAX)
        buf_put(json_key(out, "eta_seconds"), SLICE("null"));
    else
        json_put_decimal(json_key(out, "eta_seconds"), quote->eta_ms, 3);
    buf_put(json_key(out, "fare"), quote->fare.len > 0 ? quote->fare : SLICE("null"));
    if (quote->is_partial)
        json_put_bool(json_key(out, "partial"), true);
    reply_json(pending->exchange, 200, json_end(pending->api));
    free(pending);
}

static enum err query_place(struct call *call, const char *lat_name, const char *lng_name,
                            struct place *out)
{
    double lat_deg, lng_deg;
    TRY(query_degrees(call, lat_name, lng_name, &lat_deg, &lng_deg));
    return place_from_degrees(lat_deg, lng_deg, out, &call->diag);
}

enum err get_quote(struct call *call)
{
    struct trip_request request =
        trip_request_default(node_options(call->api->node)->supply.default_category);
    size_t max_eta_seconds = request.max_eta_seconds;
    TRY(query_only(call, "latitude longitude dropoff_latitude dropoff_longitude vehicle_category "
                         "max_acceptable_eta_seconds"));
    TRY(query_place(call, "latitude", "longitude", &request.pickup));
    if (query_find(call, "dropoff_latitude").len + query_find(call, "dropoff_longitude").len > 0)
        TRY(query_place(call, "dropoff_latitude", "dropoff_longitude", &request.dropoff));
    TRY(query_text(call, "vehicle_category", TRIP_CATEGORY_MAX, &request.category));
    TRY(query_count(call, "max_acceptable_eta_seconds", TRIP_ETA_MAX_SECONDS, &max_eta_seconds));
    request.max_eta_seconds = (uint16_t)max_eta_seconds;

    struct pending *pending = defer(call);
    pending->pickup = request.pickup.hex;
    pending->quoter.done = on_quote;
    node_quote(call->api->node, &request, &pending->quoter);
    return OK;
}
