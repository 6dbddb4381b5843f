/* What the tier keeps in Redis, as docs/redis.md promises it to other readers. */
#pragma once

#include "base/error.h"
#include "geo/area.h"
#include "supply/supply.h"

enum { REDIS_PREFIX_MAX = 128, REDIS_RECORD_SIZE = 256 };

enum err redis_prefix_check(const char *prefix, struct diag *diag);

enum redis_kind {
    REDIS_GEO,     /* PREFIX:geo:{AREA}, the geo set of an area's available drivers. */
    REDIS_RECORDS, /* PREFIX:records:{AREA}, a hash of all its fresh drivers, by id. */
    REDIS_INDEX,   /* PREFIX:{areas}, a sorted set of areas, by when they last had drivers. */
};

struct redis_key {
    char text[REDIS_PREFIX_MAX + sizeof ":records:{9q8y}"];
    uint16_t slot;
};

/* The index takes no heed of `area`. */
struct redis_key redis_key_of(const char *prefix, enum redis_kind kind, struct area area);

/* Geo sets end at the latitudes where the Web Mercator map does. */
bool redis_can_place(struct point point);

/* "SEEN_MS STAMP_MS LAT_E7 LNG_E7 STATUS BEARING SPEED CATEGORY", where `seen_ms` is when the ping
 * came, by Redis's clock. */
struct slice redis_record_format(const struct sighting *sighting, int64_t seen_ms,
                                 char out[REDIS_RECORD_SIZE]);

/* False unless it is a record that we could have written by `now_ms`. `out` borrows from both. */
bool redis_record_parse(struct slice driver, struct slice text, int64_t now_ms,
                        struct driver_record *out);
