/* A search of the trips' documents: its terms as users give them, its request, and its reply. */
#pragma once

#include "base/buf.h"
#include "base/json_read.h"
#include "geo/point.h"

enum trip_term {
    TERM_RIDER,
    TERM_DRIVER,
    TERM_STATE,
    TERM_CREATED_FROM,
    TERM_CREATED_TO,
    TERM_LATITUDE,
    TERM_LONGITUDE,
    TERM_RADIUS,
    TERM_ADDRESS,
    TERM_PLACE,
    TERM_LIMIT,
    TERM_CURSOR,
    TERM_COUNT,
};

/* In the order above, with spaces between. */
#define TRIP_TERM_NAMES                                                                            \
    "rider_uuid driver_uuid state created_from created_to latitude longitude radius_meters "       \
    "address place limit cursor"

/* The epoch milliseconds of TERM_CREATED_FROM or TERM_CREATED_TO, which may also be a date. */
enum err trip_query_parse_time(struct slice text, enum trip_term term, int64_t *out,
                               struct diag *diag);

/* Checks the terms, of which the empty ones are not given, and writes the body of a _search. */
enum err trip_query_put_request(struct buf *out, const struct slice terms[TERM_COUNT],
                                size_t *limit, struct diag *diag);

/* As a geo_point. */
void trip_query_put_point(struct buf *out, struct point point);

/* Makes {"trips":[...],"next_cursor"} of the reply to that request. */
enum err trip_query_put_page(struct buf *out, yyjson_val *reply, size_t limit, struct arena *arena,
                             struct diag *diag);
