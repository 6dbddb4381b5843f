#include "feed/trip_query.h"

#include <inttypes.h>
#include <time.h>

#include "base/json_write.h"
#include "feed/trip_index.h"

enum { DEFAULT_LIMIT = 100, DEFAULT_RADIUS_M = 500, RADIUS_MAX_M = 1000000, DAY_MS = 86400000 };

/* A query's filters, of which each trip must pass all. */
struct filters {
    struct buf *out;
    const struct slice *terms;
    struct diag *diag;
};

static enum err check_text(struct slice text, const char *name, size_t max_len, struct diag *diag)
{
    if (text.len > max_len || !slice_is_utf8(text))
        return FAIL(diag, ERR_INVALID, "%s: expected UTF-8 text of 1 to %zu bytes", name, max_len);
    return OK;
}

static enum err put_exact(const struct filters *filters, enum trip_term term, const char *name)
{
    struct slice text = filters->terms[term];
    TRY(check_text(text, name, PERSON_ID_MAX, filters->diag));
    if (text.len == 0)
        return OK;
    json_item(filters->out);
    buf_put(filters->out, SLICE("{\"term\":{"));
    json_put_string(json_key(filters->out, name), text);
    buf_put(filters->out, SLICE("}}"));
    return OK;
}

static bool parse_date(struct slice text, const char *format, uint64_t *at_ms)
{
    char given[32] = "", again[sizeof given];
    struct tm time = {0};
    memcpy(given, text.data, MIN(text.len, sizeof given - 1));
    if (strptime(given, format, &time) == NULL)
        return false;
    time_t seconds = timegm(&time); /* This turns 30 February into March, which then differs. */
    *at_ms = (uint64_t)seconds * 1000;
    return seconds >= 0 &&
           slice_eq(text, (struct slice){again, strftime(again, sizeof again, format, &time)});
}

enum err trip_query_parse_time(struct slice text, enum trip_term term, int64_t *out,
                               struct diag *diag)
{
    bool is_end = term == TERM_CREATED_TO;
    uint64_t at_ms;
    if (parse_date(text, "%Y-%m-%d", &at_ms))
        at_ms += is_end ? DAY_MS - 1 : 0;
    else if (!parse_date(text, "%Y-%m-%dT%H:%M:%SZ", &at_ms) && !slice_to_u64(text, &at_ms))
        return FAIL(diag, ERR_INVALID,
                    "%s: expected epoch milliseconds, 2027-01-31 or 2027-01-31T18:00:00Z",
                    is_end ? "created_to" : "created_from");
    *out = (int64_t)MIN(at_ms, TRIP_TIME_MAX_MS);
    return OK;
}

static enum err put_time(const struct filters *filters, enum trip_term term)
{
    int64_t at_ms;
    if (filters->terms[term].len == 0)
        return OK;
    TRY(trip_query_parse_time(filters->terms[term], term, &at_ms, filters->diag));
    json_item(filters->out);
    buf_printf(filters->out, "{\"range\":{\"created_at_epoch_ms\":{\"%s\":%" PRId64 "}}}",
               term == TERM_CREATED_TO ? "lte" : "gte", at_ms);
    return OK;
}

/* Its radius is 0 if none is asked for. */
struct circle {
    struct point center;
    double radius_m;
};

static enum err parse_circle(const struct slice *terms, struct circle *out, struct diag *diag)
{
    double lat_deg, lng_deg;
    *out = (struct circle){0};
    if (terms[TERM_LATITUDE].len + terms[TERM_LONGITUDE].len + terms[TERM_RADIUS].len == 0)
        return OK;
    if (!slice_to_double(terms[TERM_LATITUDE], &lat_deg) ||
        !slice_to_double(terms[TERM_LONGITUDE], &lng_deg))
        return FAIL(diag, ERR_INVALID, "latitude and longitude: expected a number for each");
    out->radius_m = DEFAULT_RADIUS_M;
    if (terms[TERM_RADIUS].len > 0 && (!slice_to_double(terms[TERM_RADIUS], &out->radius_m) ||
                                       out->radius_m < 1 || out->radius_m > RADIUS_MAX_M))
        return FAIL(diag, ERR_INVALID, "radius_meters: expected a number from 1 to %d",
                    RADIUS_MAX_M);
    return point_from_degrees(lat_deg, lng_deg, &out->center, diag);
}

/* A `match` takes its text as words, with no syntax of its own. */
static void put_end(struct buf *out, const char *end, struct circle circle, struct slice address)
{
    json_item(out);
    buf_put(out, SLICE("{\"bool\":{\"filter\":["));
    if (circle.radius_m > 0) {
        buf_printf(out,
                   "{\"geo_distance\":{\"distance\":\"%.2fm\",\"%s_location\":", circle.radius_m,
                   end);
        trip_query_put_point(out, circle.center);
        buf_put(out, SLICE("}}"));
    }
    if (address.len > 0) {
        json_item(out);
        buf_printf(out, "{\"match\":{\"%s_address\":{\"operator\":\"and\",\"query\":", end);
        json_put_string(out, address);
        buf_put(out, SLICE("}}}"));
    }
    buf_put(out, SLICE("]}}"));
}

static enum err put_place(const struct filters *filters)
{
    struct slice address = filters->terms[TERM_ADDRESS], end = filters->terms[TERM_PLACE];
    bool at_pickup = end.len == 0 || slice_eq(end, SLICE("pickup"));
    bool at_dropoff = end.len == 0 || slice_eq(end, SLICE("dropoff"));
    struct circle circle;
    TRY(parse_circle(filters->terms, &circle, filters->diag));
    TRY(check_text(address, "address", TRIP_ADDRESS_MAX, filters->diag));
    bool is_asked = circle.radius_m > 0 || address.len > 0;
    if (end.len > 0 && (!is_asked || at_pickup == at_dropoff))
        return FAIL(filters->diag, ERR_INVALID,
                    "place: expected pickup or dropoff, with a point or an address");
    if (!is_asked)
        return OK;

    json_item(filters->out);
    buf_put(filters->out, SLICE("{\"bool\":{\"should\":["));
    if (at_pickup)
        put_end(filters->out, "pickup", circle, address);
    if (at_dropoff)
        put_end(filters->out, "dropoff", circle, address);
    buf_put(filters->out, SLICE("]}}"));
    return OK;
}

static enum err put_filters(const struct filters *filters)
{
    enum trip_state state;
    if (filters->terms[TERM_STATE].len > 0 && !trip_state_parse(filters->terms[TERM_STATE], &state))
        return FAIL(filters->diag, ERR_INVALID, "state: expected a trip's state, such as BILLED");

    /* A trip whose first status is still on its way is not shown yet. */
    buf_put(filters->out, SLICE("{\"exists\":{\"field\":\"state\"}}"));
    TRY(put_exact(filters, TERM_RIDER, "rider_uuid"));
    TRY(put_exact(filters, TERM_DRIVER, "driver_uuid"));
    TRY(put_exact(filters, TERM_STATE, "state"));
    TRY(put_time(filters, TERM_CREATED_FROM));
    TRY(put_time(filters, TERM_CREATED_TO));
    return put_place(filters);
}

/* An id begins with the time of booking, so it is both the order and the cursor. One trip more
 * than the limit tells whether there is another page. */
enum err trip_query_put_request(struct buf *out, const struct slice terms[TERM_COUNT],
                                size_t *limit, struct diag *diag)
{
    struct slice cursor = terms[TERM_CURSOR];
    struct trip_id after;
    uint64_t count = DEFAULT_LIMIT;
    if (terms[TERM_LIMIT].len > 0 &&
        (!slice_to_u64(terms[TERM_LIMIT], &count) || count < 1 || count > SEARCH_PAGE_MAX))
        return FAIL(diag, ERR_INVALID, "limit: expected a whole number from 1 to %d",
                    SEARCH_PAGE_MAX);
    if (cursor.len > 0 && !trip_id_parse(cursor, &after))
        return FAIL(diag, ERR_INVALID, "cursor: expected the next_cursor of an earlier page");
    *limit = count;

    buf_printf(out, "{\"size\":%" PRIu64 ",\"track_total_hits\":false,", count + 1);
    if (cursor.len > 0)
        buf_printf(out, "\"search_after\":[\"%.*s\"],", SLICE_ARG(cursor));
    buf_put(out, SLICE("\"sort\":[{\"trip_uuid\":\"desc\"}],\"query\":{\"bool\":{\"filter\":["));
    TRY(put_filters(&(struct filters){out, terms, diag}));
    buf_put(out, SLICE("]}}}"));
    return OK;
}

void trip_query_put_point(struct buf *out, struct point point)
{
    buf_put_char(out, '{');
    json_put_decimal(json_key(out, "lat"), point.lat_e7, POINT_DECIMALS);
    json_put_decimal(json_key(out, "lon"), point.lng_e7, POINT_DECIMALS);
    buf_put_char(out, '}');
}

enum err trip_query_put_page(struct buf *out, yyjson_val *reply, size_t limit, struct arena *arena,
                             struct diag *diag)
{
    yyjson_val *hits = yyjson_obj_get(yyjson_obj_get(reply, "hits"), "hits");
    yyjson_val *last = NULL;
    if (!yyjson_is_arr(hits))
        return FAIL(diag, ERR_REFUSED, "the reply of OpenSearch has no list of hits");

    buf_put(out, SLICE("{\"trips\":["));
    yyjson_arr_iter iterator = yyjson_arr_iter_with(hits);
    for (size_t i = 0; i < MIN(limit, yyjson_arr_size(hits)); i++) {
        last = yyjson_obj_get(yyjson_arr_iter_next(&iterator), "_source");
        if (last == NULL)
            return FAIL(diag, ERR_REFUSED, "the reply of OpenSearch has a hit without its source");
        json_item(out);
        buf_put(out, json_compact(last, arena));
    }
    buf_put_char(out, ']');
    json_put_string_or_null(
        json_key(out, "next_cursor"),
        json_slice(yyjson_arr_size(hits) > limit ? yyjson_obj_get(last, "trip_uuid") : NULL));
    if (yyjson_is_true(yyjson_obj_get(reply, "timed_out")) ||
        yyjson_get_uint(yyjson_obj_get(yyjson_obj_get(reply, "_shards"), "failed")) > 0)
        json_put_bool(json_key(out, "partial"), true);
    buf_put_char(out, '}');
    return OK;
}
