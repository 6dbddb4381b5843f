/* A file of trips or traces, after a line of --columns and a line of --date-order. */
#include "fuzz.h"
#include "sim/trip_file.h"

static char *take_line(struct slice *input)
{
    struct slice line = slice_cut(input, '\n');
    return strndup(line.len > 0 ? line.data : "", line.len);
}

static void check_rides(const struct trip_file *file)
{
    int64_t last_ms = 0;
    for (size_t i = 0; i < file->rides.len; i++) {
        const struct ride *ride = &file->rides.items[i];
        ASSERT(point_is_valid(ride->pickup) && point_is_valid(ride->dropoff));
        ASSERT(ride->at_ms >= last_ms);
        last_ms = ride->at_ms;
    }
}

static void check_fixes(const struct trip_file *file)
{
    int64_t last_ms = 0;
    for (size_t i = 0; i < file->fixes.len; i++) {
        const struct trace_fix *fix = &file->fixes.items[i];
        ASSERT(point_is_valid(fix->at) && fix->trace < file->traces);
        ASSERT(fix->at_ms >= last_ms && fix->at_ms - last_ms <= TRIP_FILE_QUIET_MAX_S * 1000);
        last_ms = fix->at_ms;
    }
}

FUZZ(input)
{
    char *columns = take_line(&input);
    char *date_order = take_line(&input);
    struct trip_file file;
    struct diag diag;
    if (trip_file_parse(input, (struct trip_file_hints){columns, date_order}, &file, &diag) == OK) {
        ASSERT(file.rides.len == 0 || file.fixes.len == 0);
        check_fixes(&file);
        trip_file_traces_to_rides(&file);
        check_rides(&file);
        trip_file_fini(&file);
    }
    free(date_order);
    free(columns);
}
