#include "sim/trip_file.h"

#include <errno.h>
#include <stdio.h>

#include "base/buf.h"
#include "sim/trip_rows.h"

static int compare_points(struct point a, struct point b)
{
    return a.lat_e7 != b.lat_e7 ? ORDER_OF(a.lat_e7, b.lat_e7) : ORDER_OF(a.lng_e7, b.lng_e7);
}

/* Every field takes part, so that the order of the rows leaves no mark. */
static int compare_rides(const void *left, const void *right)
{
    const struct ride *a = left, *b = right;
    int order = ORDER_OF(a->at_ms, b->at_ms);
    if (order == 0)
        order = compare_points(a->pickup, b->pickup);
    if (order == 0)
        order = compare_points(a->dropoff, b->dropoff);
    return order != 0 ? order : ORDER_OF(a->duration_ms, b->duration_ms);
}

static int compare_fixes(const void *left, const void *right)
{
    const struct trace_fix *a = left, *b = right;
    return a->at_ms != b->at_ms ? ORDER_OF(a->at_ms, b->at_ms) : compare_points(a->at, b->at);
}

static int compare_doubles(const void *left, const void *right)
{
    return ORDER_OF(*(const double *)left, *(const double *)right);
}

/* Moves the next time in order from the epoch to the file's own clock. `previous_ms` is the last
 * one moved, or NULL. */
static void rebase(struct trip_file *file, int64_t *at_ms, const int64_t *previous_ms)
{
    int64_t epoch_s = *at_ms / 1000;
    if (previous_ms == NULL) {
        file->first_epoch_s = epoch_s;
        *at_ms = 0;
    } else {
        *at_ms = *previous_ms + MIN(epoch_s - file->last_epoch_s, TRIP_FILE_QUIET_MAX_S) * 1000;
    }
    file->last_epoch_s = epoch_s;
}

static double median_speed_mps(const struct ride *rides, size_t count)
{
    double *speeds = mem_zalloc(count, sizeof *speeds);
    for (size_t i = 0; i < count; i++)
        if (rides[i].duration_ms > 0)
            speeds[i] =
                point_distance_m(rides[i].pickup, rides[i].dropoff) * 1000 / rides[i].duration_ms;
    qsort(speeds, count, sizeof *speeds, compare_doubles);
    double median = speeds[count / 2];
    free(speeds);
    return median;
}

static void put_in_order(struct trip_file *file)
{
    struct ride *rides = file->rides.items;
    if (file->rides.len > 0) {
        qsort(rides, file->rides.len, sizeof *rides, compare_rides);
        for (size_t i = 0; i < file->rides.len; i++)
            rebase(file, &rides[i].at_ms, i > 0 ? &rides[i - 1].at_ms : NULL);
        file->speed_mps = median_speed_mps(rides, file->rides.len);
    }
    struct trace_fix *fixes = file->fixes.items;
    if (file->fixes.len > 0) {
        qsort(fixes, file->fixes.len, sizeof *fixes, compare_fixes);
        for (size_t i = 0; i < file->fixes.len; i++)
            rebase(file, &fixes[i].at_ms, i > 0 ? &fixes[i - 1].at_ms : NULL);
    }
}

enum err trip_file_parse(struct slice text, struct trip_file_hints hints, struct trip_file *out,
                         struct diag *diag)
{
    if (text.len == 0)
        return FAIL(diag, ERR_INVALID, "the file is empty");
    if (memchr(text.data, '\0', text.len) != NULL)
        return FAIL(diag, ERR_INVALID,
                    "this is UTF-16, a workbook or an archive; save it as CSV in UTF-8");
    slice_take_prefix(&text, SLICE("\uFEFF"));

    struct trip_header header;
    TRY(trip_header_find(text, slice_or_empty(hints.columns), &header, diag));
    *out = (struct trip_file){0};
    enum err err = trip_rows_read(text, &header, slice_or_empty(hints.date_order), out, diag);
    if (err == OK)
        put_in_order(out);
    else
        trip_file_fini(out);
    return err;
}

static enum err read_whole(const char *path, struct buf *text, struct diag *diag)
{
    enum { CHUNK = 1 << 16 };
    FILE *stream = fopen(path, "rb");
    if (stream == NULL)
        return FAIL(diag, ERR_INVALID, "%s", strerror(errno));
    while (text->len <= TRIP_FILE_BYTES_MAX && !feof(stream) && !ferror(stream))
        text->len += fread(buf_reserve(text, CHUNK), 1, CHUNK, stream);

    enum err err = OK;
    if (ferror(stream))
        err = FAIL(diag, ERR_INVALID, "%s", strerror(errno));
    else if (text->len > TRIP_FILE_BYTES_MAX)
        err = FAIL(diag, ERR_INVALID, "larger than 1 GiB; cut out the hours to replay");
    fclose(stream);
    return err;
}

enum err trip_file_read(const char *path, struct trip_file_hints hints, struct trip_file *out,
                        struct diag *diag)
{
    struct buf text = {0};
    struct diag why;
    enum err err = read_whole(path, &text, &why);
    if (err == OK)
        err = trip_file_parse(buf_slice(&text), hints, out, &why);
    buf_fini(&text);
    return err == OK ? OK : FAIL(diag, err, "%s: %s", path, why.text);
}

void trip_file_traces_to_rides(struct trip_file *file)
{
    if (file->traces == 0)
        return;
    VEC_RESERVE(&file->rides, file->traces);
    struct ride *rides = file->rides.items;
    for (size_t i = file->fixes.len; i-- > 0;) {
        const struct trace_fix *fix = &file->fixes.items[i];
        rides[fix->trace] = (struct ride){.at_ms = fix->at_ms, .pickup = fix->at};
    }
    for (size_t i = 0; i < file->fixes.len; i++) {
        const struct trace_fix *fix = &file->fixes.items[i];
        rides[fix->trace].dropoff = fix->at;
        rides[fix->trace].duration_ms = (uint32_t)(fix->at_ms - rides[fix->trace].at_ms);
    }
    file->rides.len = file->traces;
    file->fixes.len = file->traces = 0;
    qsort(rides, file->rides.len, sizeof *rides, compare_rides);
    file->speed_mps = median_speed_mps(rides, file->rides.len);
}

void trip_file_fini(struct trip_file *file)
{
    free(file->rides.items);
    free(file->fixes.items);
    *file = (struct trip_file){0};
}
