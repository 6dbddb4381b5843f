/* What a rider asks for: the body of a booking, and the `request` cell made from it. */
#pragma once

#include "base/arena.h"
#include "geo/hex.h"
#include "trip/columns.h"

enum {
    TRIP_CATEGORY_MAX = 32,
    TRIP_ADDRESS_MAX = 512,
    TRIP_METADATA_MAX = 4096,
    TRIP_CLIENT_MAX = 128,
    TRIP_ETA_MAX_SECONDS = 7200,
    SURGE_NONE = 1000, /* Surge counts thousandths. */
};

struct place {
    struct point at;
    struct hex hex; /* Index 0 means that there is no place. */
    struct slice address;
};

struct trip_request {
    struct slice rider;
    struct slice category;
    struct slice metadata; /* JSON, or empty. */
    struct slice client;   /* Recorded, never trusted. */
    struct place pickup, dropoff;
    int64_t created_at_ms;
    uint32_t surge;
    uint16_t max_eta_seconds;
    bool is_immediate; /* Give up at once if nobody is free. */
};

/* A request with the defaults, and no rider or places yet. */
struct trip_request trip_request_default(struct slice category);

/* Refuses a point out of range, and (0, 0), which is what a phone without a fix reports. */
enum err place_from_degrees(double lat_deg, double lng_deg, struct place *out, struct diag *diag);

/* Reads a booking over the defaults in `*request`, which then borrows from `arena`. */
enum err trip_request_parse_booking(struct slice body, struct arena *arena,
                                    struct trip_request *request, struct diag *diag);

enum err trip_request_parse(const struct cell *cell, struct arena *arena, struct trip_request *out,
                            struct diag *diag);

/* The members that a booking has, inside an object that the caller opened. */
void trip_request_put_members(struct buf *out, const struct trip_request *request);

/* The whole cell. */
void trip_request_put_json(struct buf *out, const struct trip_request *request);
