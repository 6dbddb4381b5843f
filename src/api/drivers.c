/* Searches, lookups and listings of drivers. */
#include <math.h>

#include "api/handlers.h"
#include "api/ping_json.h"
#include "base/json_write.h"

enum {
    DEFAULT_RADIUS_M = 2000,
    DEFAULT_CANDIDATES = 10,
    CANDIDATES_MAX = 1000,
    DEFAULT_PAGE = 100,
    PAGE_MAX = 5000,
    /* A listing whose filter finds little gives a short page rather than hold the loop. */
    PAGE_STRETCHES_MAX = 64,
    PAGE_VISITS_MAX = 50000,
};

static enum err query_point(struct call *call, struct point *out)
{
    double lat_deg;
    double lng_deg;
    TRY(query_degrees(call, "latitude", "longitude", &lat_deg, &lng_deg));
    return point_from_degrees(lat_deg, lng_deg, out, &call->diag);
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

enum err get_nearby(struct call *call)
{
    struct search search = {.radius_m = DEFAULT_RADIUS_M};
    size_t limit = SEARCH_RESULTS_MAX + 1; /* One more than we give shows that there are more. */
    TRY(query_point(call, &search.center));
    TRY(query_double(call, "radius_meters", 0, SEARCH_RADIUS_MAX_M, &search.radius_m));
    TRY(query_count(call, "limit", SEARCH_RESULTS_MAX, &limit));
    TRY(query_text(call, "vehicle_category", CATEGORY_MAX, &search.category));

    const struct sighting *found;
    size_t count = node_search(call->api->node, &search, limit, &found);
    struct buf *out = json_begin(call->api);
    buf_put_char(json_key(out, "drivers"), '[');
    for (size_t i = 0; i < MIN(count, SEARCH_RESULTS_MAX); i++) {
        begin_found(out, &found[i]);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
    if (count > SEARCH_RESULTS_MAX)
        buf_put(json_key(out, "truncated"), SLICE("true"));
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}

enum err get_candidates(struct call *call)
{
    struct trip_request usual = trip_request_default((struct slice){0});
    struct wanted wanted = {0};
    size_t limit = DEFAULT_CANDIDATES;
    size_t max_eta_seconds = usual.max_eta_seconds;
    wanted.category = node_options(call->api->node)->supply.default_category;
    TRY(query_point(call, &wanted.pickup));
    TRY(query_count(call, "limit", CANDIDATES_MAX, &limit));
    TRY(query_count(call, "max_acceptable_eta_seconds", TRIP_ETA_MAX_SECONDS, &max_eta_seconds));
    TRY(query_text(call, "vehicle_category", CATEGORY_MAX, &wanted.category));
    wanted.limit = (uint32_t)limit;
    wanted.max_eta_ms = (uint32_t)max_eta_seconds * 1000;

    const struct ranked *ranked;
    size_t count = node_rank(call->api->node, &wanted, &ranked);
    struct buf *out = json_begin(call->api);
    buf_put_char(json_key(out, "candidates"), '[');
    for (size_t i = 0; i < count; i++) {
        begin_found(out, ranked[i].driver);
        json_put_decimal(json_key(out, "eta_seconds"), ranked[i].eta_ms, 3);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}

/* A driver with an offer or a trip is busy, whatever the pings say. */
static enum driver_status status_of(const struct sighting *driver, const struct trip *trip)
{
    if (trip != NULL)
        return trip->status.state == TRIP_IN_TRANSIT ? DRIVER_IN_TRANSIT : DRIVER_ASSIGNED;
    return driver->held ? DRIVER_ASSIGNED : driver->status;
}

static void put_reading(struct buf *out, float reading)
{
    if (reading < 0)
        buf_put(out, SLICE("null"));
    else
        json_put_decimal(out, lrintf(reading * 10), 1);
}

static void put_details(struct buf *out, const struct sighting *driver, const struct trip *trip)
{
    struct trip_name name;
    put_position(out, driver);
    json_put_hex(json_key(out, "h3_index"), hex_of(driver->at).index);
    put_reading(json_key(out, "bearing_degrees"), driver->bearing_deg);
    put_reading(json_key(out, "speed_meters_per_sec"), driver->speed_mps);
    json_put_string(json_key(out, "vehicle_category"), driver->category);
    json_put_string(json_key(out, "status"), driver_status_name(status_of(driver, trip)));
    json_put_string_or_null(json_key(out, "trip_uuid"),
                            trip != NULL ? trip_id_format(trip->id, &name) : (struct slice){0});
    buf_put_int(json_key(out, "timestamp_epoch_ms"), driver->at_ms);
}

enum err get_driver(struct call *call)
{
    struct node *node = call->api->node;
    struct sighting driver;
    if (!node_find_driver(node, call->segments[0], &driver))
        return FAIL(&call->diag, ERR_NOT_FOUND, "no such driver is on the map");
    put_details(json_begin(call->api), &driver, node_trip_of(node, driver.driver));
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}

struct filter {
    enum driver_status status; /* DRIVER_STATUS_KEPT for any. */
    struct point low, high;    /* A box whose low longitude is the higher spans the antimeridian. */
};

static enum err query_filter(struct call *call, struct filter *out)
{
    double box[] = {-90, -180, 90, 180};
    TRY(query_double(call, "min_latitude", -90, 90, &box[0]));
    TRY(query_double(call, "min_longitude", -180, 180, &box[1]));
    TRY(query_double(call, "max_latitude", box[0], 90, &box[2]));
    TRY(query_double(call, "max_longitude", -180, 180, &box[3]));
    TRY(point_from_degrees(box[0], box[1], &out->low, &call->diag));
    TRY(point_from_degrees(box[2], box[3], &out->high, &call->diag));

    struct slice status = query_find(call, "status");
    out->status = DRIVER_STATUS_KEPT;
    if (status.len > 0 && !driver_status_parse(status, &out->status))
        return FAIL(&call->diag, ERR_INVALID, "status: expected AVAILABLE, ASSIGNED or IN_TRANSIT");
    return OK;
}

static bool is_in_box(const struct filter *filter, struct point at)
{
    bool is_east = at.lng_e7 >= filter->low.lng_e7;
    bool is_west = at.lng_e7 <= filter->high.lng_e7;
    bool wraps = filter->low.lng_e7 > filter->high.lng_e7;
    return at.lat_e7 >= filter->low.lat_e7 && at.lat_e7 <= filter->high.lat_e7 &&
           (wraps ? is_east || is_west : is_east && is_west);
}

static bool put_if_listed(struct call *call, const struct filter *filter,
                          const struct sighting *driver)
{
    if (!is_in_box(filter, driver->at))
        return false;
    const struct trip *trip = driver->held ? node_trip_of(call->api->node, driver->driver) : NULL;
    if (filter->status != DRIVER_STATUS_KEPT && filter->status != status_of(driver, trip))
        return false;
    struct buf *out = &call->api->out;
    json_item(out);
    buf_put_char(out, '{');
    put_details(out, driver, trip);
    buf_put_char(out, '}');
    return true;
}

enum err get_drivers(struct call *call)
{
    struct filter filter;
    size_t room = DEFAULT_PAGE;
    uint64_t cursor = 0;
    struct slice cursor_text = query_find(call, "cursor");
    TRY(query_filter(call, &filter));
    TRY(query_count(call, "limit", PAGE_MAX, &room));
    if (cursor_text.len > 0 && !slice_to_u64(cursor_text, &cursor))
        return FAIL(&call->diag, ERR_INVALID, "cursor: expected the next_cursor of the last page");

    struct buf *out = json_begin(call->api);
    buf_put_char(json_key(out, "drivers"), '[');
    size_t visits = 0;
    do {
        const struct sighting *found;
        size_t count = node_walk_drivers(call->api->node, &cursor, room, &found);
        for (size_t i = 0; i < count; i++)
            room -= put_if_listed(call, &filter, &found[i]);
        visits += count > 0 ? count : PAGE_VISITS_MAX / PAGE_STRETCHES_MAX;
    } while (cursor != 0 && room > 0 && visits < PAGE_VISITS_MAX);
    buf_put_char(out, ']');

    if (cursor == 0)
        buf_put(json_key(out, "next_cursor"), SLICE("null"));
    else
        buf_printf(json_key(out, "next_cursor"), "\"%llu\"", (unsigned long long)cursor);
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}
