/* Finds a trip file's header: its line, its separator, and which column holds what. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

enum column {
    COLUMN_PICKUP_TIME,
    COLUMN_PICKUP_LAT,
    COLUMN_PICKUP_LON,
    COLUMN_DROPOFF_LAT,
    COLUMN_DROPOFF_LON,
    COLUMN_DROPOFF_TIME, /* Optional. */
    COLUMN_POLYLINE,     /* Stands in for the four coordinates, and makes it a file of traces. */
    COLUMN_COUNT,
};

/* Our own name for each, as messages and --columns use it. */
extern const char *const column_names[COLUMN_COUNT];

#define COLUMN_ABSENT SIZE_MAX

struct trip_header {
    char separator;
    size_t line;
    size_t width;               /* How many fields it has. */
    size_t place[COLUMN_COUNT]; /* Each column's index in a row, or COLUMN_ABSENT. */
    bool has_traces;
};

/* Looks among the first rows of `text`. `renames` is empty, or like "pickup_time=Begin,…". */
enum err trip_header_find(struct slice text, struct slice renames, struct trip_header *out,
                          struct diag *diag);
