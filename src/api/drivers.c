/* Searches, lookups, listings and the heatmap of drivers. */
#include <math.h>

#include "api/handlers.h"
#include "api/own.h"
#include "api/ping_json.h"
#include "base/json_write.h"
#include "node/heatmap.h"
#include "node/scores.h"

enum {
    DEFAULT_RADIUS_M = 2000,
    DEFAULT_CANDIDATES = 10,
    DEFAULT_PAGE = 100,
    PAGE_MAX = 5000,
};

/* A request whose answer may take other nodes. */
struct pending {
    union {
        struct seeker seeker;
        struct scorer scorer;
        struct mapper mapper;
        struct lister lister;
    };
    struct api *api;
    struct exchange *exchange;
    struct identity who;
};

static struct pending *defer(const struct call *call)
{
    struct pending *pending = mem_alloc(sizeof *pending);
    pending->api = call->api;
    pending->exchange = call->exchange;
    pending->who = *call->who;
    return pending;
}

/* Closes the reply's object, and sends it. */
static void finish(struct pending *pending, bool is_partial)
{
    if (is_partial)
        json_put_bool(json_key(&pending->api->out, "partial"), true);
    reply_json(pending->exchange, 200, json_end(pending->api));
    free(pending);
}

static void put_position(struct buf *out, const struct sighting *driver)
{
    json_put_string(json_key(out, "driver_uuid"), driver->driver);
    json_put_decimal(json_key(out, "latitude"), driver->at.lat_e7, POINT_DECIMALS);
    json_put_decimal(json_key(out, "longitude"), driver->at.lng_e7, POINT_DECIMALS);
}

/* Opens an item of a search's result. */
static void begin_found(struct buf *out, const struct sighting *driver)
{
    json_item(out);
    buf_put_char(out, '{');
    put_position(out, driver);
    uint32_t distance_mm = (uint32_t)(driver->distance_m * 1000 + 0.5);
    json_put_decimal(json_key(out, "distance_meters"), distance_mm, 3);
}

static void on_nearby(struct seeker *seeker, struct found found)
{
    struct pending *pending = CONTAINER_OF(seeker, struct pending, seeker);
    found = own_cars(pending->api, &pending->who, found);
    struct buf *out = json_begin(pending->api);
    buf_put_char(json_key(out, "drivers"), '[');
    for (size_t i = 0; i < MIN(found.count, SEARCH_RESULTS_MAX); i++) {
        begin_found(out, &found.drivers[i]);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
    if (found.count > SEARCH_RESULTS_MAX)
        json_put_bool(json_key(out, "truncated"), true);
    finish(pending, found.is_partial);
}

enum err get_nearby(struct call *call)
{
    struct search search = {.radius_m = DEFAULT_RADIUS_M};
    size_t limit = SEARCH_RESULTS_MAX + 1; /* One more than we give shows that there are more. */
    TRY(query_point(call, &search.center));
    TRY(query_double(call, "radius_meters", 0, SEARCH_RADIUS_MAX_M, &search.radius_m));
    TRY(query_count(call, "limit", SEARCH_RESULTS_MAX, &limit));
    TRY(query_text(call, "vehicle_category", CATEGORY_MAX, &search.category));

    struct inquiry inquiry = {.search = search, .limit = (uint32_t)limit};
    struct pending *pending = defer(call);
    pending->seeker.done = on_nearby;
    node_seek(call->api->node, &inquiry, 1, &pending->seeker);
    return OK;
}

static void on_candidates(struct scorer *scorer, const struct scored *best, size_t count,
                          bool is_partial)
{
    struct pending *pending = CONTAINER_OF(scorer, struct pending, scorer);
    struct buf *out = json_begin(pending->api);
    buf_put_char(json_key(out, "candidates"), '[');
    for (size_t i = 0; i < count; i++) {
        begin_found(out, &best[i].driver);
        json_put_decimal(json_key(out, "eta_seconds"), best[i].eta_ms, 3);
        json_put_decimal(json_key(out, "scarcity_seconds"), best[i].scarcity_ms, 3);
        json_put_decimal(json_key(out, "score"), best[i].eta_ms + best[i].scarcity_ms, 3);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
    finish(pending, is_partial);
}

enum err get_candidates(struct call *call)
{
    struct trip_request usual = trip_request_default((struct slice){0});
    struct wanted wanted = {0};
    size_t limit = DEFAULT_CANDIDATES;
    size_t max_eta_seconds = usual.max_eta_seconds;
    wanted.category = node_options(call->api->node)->supply.default_category;
    TRY(query_point(call, &wanted.pickup));
    TRY(query_count(call, "limit", SCORED_MAX, &limit));
    TRY(query_count(call, "max_acceptable_eta_seconds", TRIP_ETA_MAX_SECONDS, &max_eta_seconds));
    TRY(query_text(call, "vehicle_category", CATEGORY_MAX, &wanted.category));
    wanted.limit = (uint32_t)limit;
    wanted.max_eta_ms = (uint32_t)max_eta_seconds * 1000;

    struct scorer *scorer = &defer(call)->scorer;
    scorer->done = on_candidates;
    node_score(call->api->node, &wanted, scorer);
    return OK;
}

static void put_reading(struct buf *out, float reading)
{
    if (reading < 0)
        buf_put(out, SLICE("null"));
    else
        json_put_decimal(out, lrintf(reading * 10), 1);
}

static void put_details(struct buf *out, struct node *node, const struct sighting *driver)
{
    const struct trip *trip = node_trip_of(node, driver->driver);
    struct trip_name name;
    put_position(out, driver);
    json_put_hex(json_key(out, "h3_index"), hex_of(driver->at).index);
    put_reading(json_key(out, "bearing_degrees"), driver->bearing_deg);
    put_reading(json_key(out, "speed_meters_per_sec"), driver->speed_mps);
    json_put_string(json_key(out, "vehicle_category"), driver->category);
    json_put_string(json_key(out, "status"), driver_status_name(node_status_of(node, driver)));
    json_put_string_or_null(json_key(out, "trip_uuid"),
                            trip != NULL ? trip_id_format(trip->id, &name) : (struct slice){0});
    buf_put_int(json_key(out, "timestamp_epoch_ms"), driver->at_ms);

    struct hint hint;
    if (driver->status == DRIVER_AVAILABLE && node_hint_of(node, driver->driver, &hint))
        hint_put_json(json_key(out, "hint"), driver->driver, &hint);
    else
        buf_put(json_key(out, "hint"), SLICE("null"));
}

static void on_driver(struct seeker *seeker, struct found found)
{
    struct pending *pending = CONTAINER_OF(seeker, struct pending, seeker);
    if (found.count > 0 && owns_driver(pending->api, &pending->who, found.drivers->driver)) {
        put_details(json_begin(pending->api), pending->api->node, found.drivers);
        finish(pending, false);
        return;
    }
    if (found.is_partial)
        reply_error(pending->exchange, ERR_UNAVAILABLE,
                    "part of the ring did not answer, and the rest has no such driver");
    else
        reply_error(pending->exchange, ERR_NOT_FOUND, "no such driver is on the map");
    free(pending);
}

enum err get_driver(struct call *call)
{
    if (!owns_driver(call->api, call->who, call->segments[0]))
        return FAIL(&call->diag, ERR_FORBIDDEN,
                    "a driver may look up only itself, and a rider only the driver of a trip that "
                    "is under way");
    struct seeker *seeker = &defer(call)->seeker;
    seeker->done = on_driver;
    node_seek(call->api->node, &(struct inquiry){.driver = call->segments[0], .limit = 1}, 1,
              seeker);
    return OK;
}

static enum err query_filter(struct call *call, struct listing *out)
{
    double box[] = {-90, -180, 90, 180};
    TRY(query_double(call, "min_latitude", -90, 90, &box[0]));
    TRY(query_double(call, "min_longitude", -180, 180, &box[1]));
    TRY(query_double(call, "max_latitude", box[0], 90, &box[2]));
    TRY(query_double(call, "max_longitude", -180, 180, &box[3]));
    TRY(point_from_degrees(box[0], box[1], &out->low, &call->diag));
    TRY(point_from_degrees(box[2], box[3], &out->high, &call->diag));

    struct slice name = query_find(call, "status");
    enum driver_status status = DRIVER_STATUS_KEPT;
    if (name.len > 0 && !driver_status_parse(name, &status))
        return FAIL(&call->diag, ERR_INVALID, "status: expected AVAILABLE, ASSIGNED or IN_TRANSIT");
    out->status = status;
    return OK;
}

static void on_page(struct lister *lister, struct found found, uint64_t cursor)
{
    struct pending *pending = CONTAINER_OF(lister, struct pending, lister);
    struct buf *out = json_begin(pending->api);
    buf_put_char(json_key(out, "drivers"), '[');
    for (size_t i = 0; i < found.count; i++) {
        json_item(out);
        buf_put_char(out, '{');
        put_details(out, pending->api->node, &found.drivers[i]);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
    json_put_cursor(out, cursor);
    finish(pending, found.is_partial);
}

enum err get_drivers(struct call *call)
{
    struct listing listing = {0};
    size_t room = DEFAULT_PAGE;
    struct slice cursor = query_find(call, "cursor");
    TRY(query_filter(call, &listing));
    TRY(query_count(call, "limit", PAGE_MAX, &room));
    if (cursor.len > 0 && !slice_to_u64(cursor, &listing.cursor))
        return FAIL(&call->diag, ERR_INVALID, "cursor: expected the next_cursor of the last page");
    listing.room = (uint32_t)room;

    struct lister *lister = &defer(call)->lister;
    lister->done = on_page;
    node_list_drivers(call->api->node, &listing, lister);
    return OK;
}

static void on_heatmap(struct mapper *mapper, struct slice geojson)
{
    struct pending *pending = CONTAINER_OF(mapper, struct pending, mapper);
    exchange_reply(pending->exchange,
                   &(struct reply){200, SLICE("application/geo+json"), .body = geojson});
    free(pending);
}

enum err get_heatmap(struct call *call)
{
    struct listing listing = {0};
    size_t room = HEATMAP_HEXES_MAX;
    TRY(query_filter(call, &listing));
    TRY(query_count(call, "limit", HEATMAP_HEXES_MAX, &room));
    listing.room = (uint32_t)room;

    struct pending *pending = defer(call);
    pending->mapper.done = on_heatmap;
    enum err err = node_map_heat(call->api->node, &listing, &pending->mapper, &call->diag);
    if (err != OK)
        free(pending);
    return err;
}
