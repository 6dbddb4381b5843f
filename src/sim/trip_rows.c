#include "sim/trip_rows.h"

#include <math.h>

#include "base/json_read.h"
#include "sim/field.h"
#include "sim/sheet.h"

enum { RIDE_MAX_S = 24 * 3600 };

/* A ride is too fast if it beats 200 km/h even with a kilometre allowed for bad fixes and for
 * times that were rounded. */
static const double ride_speed_max_mps = 200 / 3.6, ride_slack_m = 1000;

/* A date that says something about the order of day and month. */
struct witness {
    size_t line; /* 0 if none was seen. */
    struct diag value;
};

struct reader {
    const struct trip_header *header;
    const struct sheet_row *row;
    struct trip_file *file;
    enum date_order order;
    struct witness only[2]; /* By order: a date that reads no other way. */
    struct witness either;  /* A date that reads both ways, differently. */
};

static struct slice field_of(const struct reader *reader, enum column column)
{
    return sheet_field(reader->row, reader->header->place[column]);
}

/* Counts the current row as unusable, and returns false. */
static bool skip(struct reader *reader, enum flaw flaw, enum column column)
{
    struct skipped *skipped = &reader->file->skipped[flaw];
    if (skipped->rows++ == 0) {
        skipped->first_line = reader->row->line;
        skipped->first_column = column < COLUMN_COUNT ? column_names[column] : NULL;
    }
    reader->file->skipped_rows++;
    return false;
}

static bool is_present(struct reader *reader, enum column column)
{
    return field_of(reader, column).len > 0 || skip(reader, FLAW_MISSING, column);
}

static bool read_time(struct reader *reader, enum column column, int64_t *epoch_s)
{
    return is_present(reader, column) &&
           (field_to_time(field_of(reader, column), reader->order, epoch_s) ||
            skip(reader, FLAW_BAD_TIME, column));
}

/* Meters write 0 when they have no fix, often in just one of the two coordinates. */
static bool read_degrees(struct reader *reader, enum column column, double limit, double *degrees)
{
    if (!is_present(reader, column))
        return false;
    if (!field_to_number(field_of(reader, column), degrees) || fabs(*degrees) > limit)
        return skip(reader, FLAW_BAD_COORDINATE, column);
    return *degrees != 0 || skip(reader, FLAW_ZERO_COORDINATE, column);
}

static bool read_point(struct reader *reader, enum column lat, enum column lon, struct point *out)
{
    double lat_deg, lon_deg;
    return read_degrees(reader, lat, 90, &lat_deg) && read_degrees(reader, lon, 180, &lon_deg) &&
           point_from_degrees(lat_deg, lon_deg, out, NULL) == OK;
}

static bool read_duration(struct reader *reader, int64_t start_s, struct ride *ride)
{
    int64_t end_s;
    if (reader->header->place[COLUMN_DROPOFF_TIME] == COLUMN_ABSENT)
        return true;
    if (!read_time(reader, COLUMN_DROPOFF_TIME, &end_s))
        return false;

    int64_t duration_s = end_s - start_s;
    if (duration_s <= 0)
        return skip(reader, FLAW_NO_DURATION, COLUMN_COUNT);
    if (duration_s > RIDE_MAX_S)
        return skip(reader, FLAW_TOO_LONG, COLUMN_COUNT);
    if (point_distance_m(ride->pickup, ride->dropoff) >
        ride_slack_m + ride_speed_max_mps * (double)duration_s)
        return skip(reader, FLAW_TOO_FAST, COLUMN_COUNT);
    ride->duration_ms = (uint32_t)duration_s * 1000;
    return true;
}

static void read_ride(struct reader *reader, int64_t start_s)
{
    struct ride ride = {.at_ms = start_s * 1000};
    if (read_point(reader, COLUMN_PICKUP_LAT, COLUMN_PICKUP_LON, &ride.pickup) &&
        read_point(reader, COLUMN_DROPOFF_LAT, COLUMN_DROPOFF_LON, &ride.dropoff) &&
        read_duration(reader, start_s, &ride))
        *VEC_PUSH(&reader->file->rides) = ride;
}

/* Adds all of the fixes, or none. */
static bool add_fixes(struct trip_file *file, yyjson_val *pairs, int64_t start_s)
{
    size_t before = file->fixes.len, index, count;
    yyjson_val *pair;
    yyjson_arr_foreach (pairs, index, count, pair) {
        yyjson_val *lon = yyjson_arr_get(pair, 0), *lat = yyjson_arr_get(pair, 1);
        struct trace_fix *fix = VEC_PUSH(&file->fixes);
        fix->at_ms = (start_s + (int64_t)index * TRACE_STEP_S) * 1000;
        fix->trace = file->traces;
        if (!yyjson_is_num(lon) || !yyjson_is_num(lat) ||
            point_from_degrees(yyjson_get_num(lat), yyjson_get_num(lon), &fix->at, NULL) != OK) {
            file->fixes.len = before;
            return false;
        }
    }
    file->traces++;
    return true;
}

static void read_trace(struct reader *reader, int64_t start_s)
{
    struct slice text = field_of(reader, COLUMN_POLYLINE);
    yyjson_doc *document = yyjson_read(text.data, text.len, 0);
    yyjson_val *pairs = yyjson_doc_get_root(document);
    if (text.len == 0 || (yyjson_is_arr(pairs) && yyjson_arr_size(pairs) == 0))
        skip(reader, FLAW_EMPTY_TRACE, COLUMN_COUNT);
    else if (!yyjson_is_arr(pairs) || !add_fixes(reader->file, pairs, start_s))
        skip(reader, FLAW_BAD_TRACE, COLUMN_COUNT);
    yyjson_doc_free(document);
}

static bool read_row(void *context, const struct sheet_row *row)
{
    struct reader *reader = context;
    reader->row = row;
    int64_t start_s;
    if (row->line <= reader->header->line)
        return true;
    if (row->count > reader->header->width)
        skip(reader, FLAW_EXTRA_FIELDS, COLUMN_COUNT);
    else if (read_time(reader, COLUMN_PICKUP_TIME, &start_s))
        (reader->header->has_traces ? read_trace : read_ride)(reader, start_s);
    return true;
}

static void examine_date(struct reader *reader, enum column column)
{
    struct slice text = field_of(reader, column);
    int64_t day_first_s, month_first_s;
    bool day_first = field_to_time(text, DATE_DAY_FIRST, &day_first_s);
    bool month_first = field_to_time(text, DATE_MONTH_FIRST, &month_first_s);

    struct witness *witness = NULL;
    if (day_first != month_first)
        witness = &reader->only[day_first ? DATE_DAY_FIRST : DATE_MONTH_FIRST];
    else if (day_first && day_first_s != month_first_s)
        witness = &reader->either;
    if (witness != NULL && witness->line == 0) {
        witness->line = reader->row->line;
        diag_set(&witness->value, "line %zu has \"%.*s\"", witness->line, SLICE_ARG(text));
    }
}

static bool examine_row(void *context, const struct sheet_row *row)
{
    struct reader *reader = context;
    reader->row = row;
    if (row->line > reader->header->line) {
        examine_date(reader, COLUMN_PICKUP_TIME);
        examine_date(reader, COLUMN_DROPOFF_TIME);
    }
    return true;
}

/* One day over 12, anywhere in the file, settles the order for all of it. */
static enum err learn_date_order(struct reader *reader, struct slice text, struct diag *diag)
{
    TRY(sheet_read(text, reader->header->separator, examine_row, reader, diag));
    const struct witness *day_first = &reader->only[DATE_DAY_FIRST];
    const struct witness *month_first = &reader->only[DATE_MONTH_FIRST];
    if (day_first->line != 0 && month_first->line != 0)
        return FAIL(diag, ERR_INVALID,
                    "%s with the day first, but %s with the month first; mend the file, or choose "
                    "with --date-order dmy or mdy",
                    day_first->value.text, month_first->value.text);
    if (day_first->line == 0 && month_first->line == 0 && reader->either.line != 0)
        return FAIL(diag, ERR_INVALID,
                    "%s, which could be day/month or month/day; say which with --date-order dmy "
                    "or --date-order mdy",
                    reader->either.value.text);
    reader->order = month_first->line != 0 ? DATE_MONTH_FIRST : DATE_DAY_FIRST;
    return OK;
}

enum err trip_rows_read(struct slice text, const struct trip_header *header,
                        struct slice date_order, struct trip_file *file, struct diag *diag)
{
    struct reader reader = {.header = header, .file = file, .order = DATE_DAY_FIRST};
    if (date_order.len == 0)
        TRY(learn_date_order(&reader, text, diag));
    else if (slice_eq_nocase(date_order, SLICE("mdy")))
        reader.order = DATE_MONTH_FIRST;
    else if (!slice_eq_nocase(date_order, SLICE("dmy")))
        return FAIL(diag, ERR_INVALID, "--date-order %.*s: expected dmy or mdy",
                    SLICE_ARG(date_order));
    return sheet_read(text, header->separator, read_row, &reader, diag);
}
