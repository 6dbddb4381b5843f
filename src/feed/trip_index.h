/* The built-in indexes: trips by rider, by driver, by state and by the time of booking. Each entry
 * ends with the trip's id, which begins with that time. */
#pragma once

#include "feed/search.h"
#include "feed/trigger.h"
#include "trip/trip.h"

extern const struct trigger trip_index;

/* An entry is the state in one byte, then the id. So the open trips are one range, which a start
 * loads in time that does not depend on history. */
#define TRIPS_BY_STATE SLICE("s")

/* Empty text and TRIP_NONE mean any. Both times are included. */
struct trip_filter {
    struct slice rider, driver;
    enum trip_state state;
    int64_t created_from_ms, created_to_ms;
    bool is_for_rider; /* The trips are worded as their rider may see them. */
};

#define TRIP_TIME_MAX_MS ((INT64_C(1) << 48) - 2)

struct trip_search {
    struct index_search search;
    struct trip_filter filter;
    struct arena arena;
};

/* Readies a search for trips, newest first, but for its cursor, limit and `done`. It copies the
 * filter into its arena, which its owner frees. */
void trip_search_init(struct trip_search *search, const struct trip_filter *filter);
