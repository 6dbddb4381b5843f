#include "sim/trip_report.h"

#include <time.h>

#include "base/json_write.h"

static const char *const reasons[FLAW_COUNT] = {
    [FLAW_EXTRA_FIELDS] = "more fields than the header; a comma inside a value needs quotes",
    [FLAW_MISSING] = "a value is missing",
    [FLAW_BAD_TIME] = "a time is not a date with a time of day, like 2013-03-01 08:37:51",
    [FLAW_BAD_COORDINATE] = "a coordinate is not a number of degrees within range",
    [FLAW_ZERO_COORDINATE] = "a coordinate is 0, which stands for no GPS fix",
    [FLAW_NO_DURATION] = "the drop-off is not after the pickup",
    [FLAW_TOO_LONG] = "the ride lasts more than a day",
    [FLAW_TOO_FAST] = "the ride is faster than 200 km/h",
    [FLAW_BAD_TRACE] = "the polyline is not a list of [longitude, latitude]",
    [FLAW_EMPTY_TRACE] = "the polyline has no fixes",
};

struct extent {
    struct point south_west, north_east;
};

static void extend(struct extent *extent, struct point at)
{
    extent->south_west.lat_e7 = MIN(extent->south_west.lat_e7, at.lat_e7);
    extent->south_west.lng_e7 = MIN(extent->south_west.lng_e7, at.lng_e7);
    extent->north_east.lat_e7 = MAX(extent->north_east.lat_e7, at.lat_e7);
    extent->north_east.lng_e7 = MAX(extent->north_east.lng_e7, at.lng_e7);
}

/* Shows at a glance whether latitude and longitude have changed places. */
static void put_extent(const struct trip_file *file, struct buf *out)
{
    struct extent extent = {{INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN}};
    for (size_t i = 0; i < file->rides.len; i++) {
        extend(&extent, file->rides.items[i].pickup);
        extend(&extent, file->rides.items[i].dropoff);
    }
    for (size_t i = 0; i < file->fixes.len; i++)
        extend(&extent, file->fixes.items[i].at);
    buf_printf(out, "area      latitude %.5f to %.5f, longitude %.5f to %.5f\n",
               extent.south_west.lat_e7 / 1e7, extent.north_east.lat_e7 / 1e7,
               extent.south_west.lng_e7 / 1e7, extent.north_east.lng_e7 / 1e7);
}

static void put_time(struct buf *out, const char *before, int64_t epoch_s)
{
    char text[32];
    struct tm calendar;
    strftime(text, sizeof text, "%F %T", gmtime_r(&(time_t){epoch_s}, &calendar));
    buf_printf(out, "%s%s", before, text);
}

void trip_report_text(const struct trip_file *file, struct buf *out)
{
    if (file->traces > 0)
        buf_printf(out, "file      %u traces with %zu fixes", file->traces, file->fixes.len);
    else
        buf_printf(out, "file      %zu trips", file->rides.len);
    if (file->rides.len + file->traces > 0) {
        put_time(out, ", from ", file->first_epoch_s);
        put_time(out, " to ", file->last_epoch_s);
        if (file->speed_mps > 0)
            buf_printf(out, ", median speed %.1f km/h", file->speed_mps * 3.6);
        buf_put_char(out, '\n');
        put_extent(file, out);
    } else {
        buf_put_char(out, '\n');
    }

    for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        const struct skipped *skipped = &file->skipped[flaw];
        if (skipped->rows == 0)
            continue;
        buf_printf(out, "skipped   %zu row%s: %s (first on line %zu", skipped->rows,
                   skipped->rows == 1 ? "" : "s", reasons[flaw], skipped->first_line);
        if (skipped->first_column != NULL)
            buf_printf(out, ", %s", skipped->first_column);
        buf_put(out, SLICE(")\n"));
    }
}

void trip_report_json(const struct trip_file *file, struct buf *out)
{
    buf_put_int(json_key(out, "usable_rows"), (int64_t)(file->rides.len + file->traces));
    buf_put_int(json_key(out, "skipped_rows"), (int64_t)file->skipped_rows);
    buf_put_char(json_key(out, "skipped"), '[');
    for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        const struct skipped *skipped = &file->skipped[flaw];
        if (skipped->rows == 0)
            continue;
        json_item(out);
        buf_printf(out, "{\"reason\":\"%s\",\"rows\":%zu,\"first_line\":%zu}", reasons[flaw],
                   skipped->rows, skipped->first_line);
    }
    buf_put_char(out, ']');
    buf_put_int(json_key(out, "first_epoch_ms"), file->first_epoch_s * 1000);
    buf_put_int(json_key(out, "last_epoch_ms"), file->last_epoch_s * 1000);
}
