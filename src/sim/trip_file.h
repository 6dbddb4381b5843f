/* Reads a CSV file of trips, or of GPS traces, into the order in which things happened.
 *
 * How the file is spelled and sorted does not change the result. A row that cannot be used is
 * counted and passed over; what could be read in two ways stops the reading. */
#pragma once

#include "base/error.h"
#include "base/mem.h"
#include "base/slice.h"
#include "geo/point.h"

enum {
    TRIP_FILE_BYTES_MAX = 1 << 30,
    TRIP_FILE_QUIET_MAX_S = 3600, /* Longer gaps shrink to this, so a stray date costs little. */
    TRACE_STEP_S = 15,            /* Between the fixes of a trace. */
};

/* Times count from the file's first event. */
struct ride {
    int64_t at_ms;
    struct point pickup, dropoff;
    uint32_t duration_ms; /* From pickup to drop-off; 0 if unknown. */
};

struct trace_fix {
    int64_t at_ms;
    struct point at;
    uint32_t trace;
};

enum flaw {
    FLAW_EXTRA_FIELDS,
    FLAW_MISSING,
    FLAW_BAD_TIME,
    FLAW_BAD_COORDINATE,
    FLAW_ZERO_COORDINATE,
    FLAW_NO_DURATION,
    FLAW_TOO_LONG,
    FLAW_TOO_FAST,
    FLAW_BAD_TRACE,
    FLAW_EMPTY_TRACE,
    FLAW_COUNT,
};

struct trip_file {
    VEC(struct ride) rides;
    VEC(struct trace_fix) fixes; /* A file has rides or fixes, never both. */
    uint32_t traces;
    int64_t first_epoch_s, last_epoch_s; /* Of its pickups or fixes. */
    double speed_mps;                    /* The rides' median, in a straight line; 0 if unknown. */
    size_t skipped_rows;
    struct skipped {
        size_t rows, first_line;
        const char *first_column;
    } skipped[FLAW_COUNT];
};

/* Either may be NULL or empty. */
struct trip_file_hints {
    const char *columns;    /* "pickup_time=Begin,pickup_lat=Y1" */
    const char *date_order; /* "dmy" or "mdy" */
};

/* The file may have no usable row. On failure there is nothing to release. */
enum err trip_file_parse(struct slice text, struct trip_file_hints hints, struct trip_file *out,
                         struct diag *diag);
enum err trip_file_read(const char *path, struct trip_file_hints hints, struct trip_file *out,
                        struct diag *diag);

/* Makes each trace a ride, from its first fix to its last. */
void trip_file_traces_to_rides(struct trip_file *file);

void trip_file_fini(struct trip_file *file);
