#include "sim/field.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

#include "base/macros.h"

enum { FIELD_LEN_MAX = 63, DAY_S = 86400 };

/* strptime() takes "13" for the year 13, so each %Y has a twin with %y to fall back on. */
static const char *const plain_dates[] = {
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",  "%d.%m.%Y", "%d.%m.%y", "%d %b %Y", "%d %b %y",
    "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%Y %b %d", "%Y%m%d",
};

static const char *const ordered_dates[][4] = {
    [DATE_DAY_FIRST] = {"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"},
    [DATE_MONTH_FIRST] = {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"},
};

static const char *const clocks[] = {"%H:%M:%S", "%I:%M:%S %p", "%H:%M",
                                     "%I:%M %p", "%H.%M.%S",    "%H%M%S"};

bool field_to_number(struct slice text, double *out)
{
    if (text.len > FIELD_LEN_MAX)
        return false;
    char plain[FIELD_LEN_MAX];
    size_t len = 0;
    if (slice_take_prefix(&text, SLICE("\u2212"))) /* The typographic minus. */
        plain[len++] = '-';
    for (size_t i = 0; i < text.len; i++)
        plain[len++] = (char)(text.data[i] == ',' ? '.' : text.data[i]);
    return slice_to_double((struct slice){plain, len}, out);
}

/* What may follow the time of day: a fraction of a second, then a zone. */
static bool read_zone(const char *text, long *offset_s)
{
    if ((text[0] == '.' || text[0] == ',') && isdigit((unsigned char)text[1]))
        text += 1 + strspn(text + 1, "0123456789");
    text += strspn(text, " ");

    struct tm zone = {0};
    if (*text != '\0' && strcmp(text, "UTC") != 0 && strcmp(text, "GMT") != 0) {
        const char *rest = strptime(text, "%z", &zone);
        if (rest == NULL || *rest != '\0')
            return false;
    }
    *offset_s = zone.tm_gmtoff;
    return true;
}

static bool read_clock(const char *text, int64_t *since_midnight_s)
{
    text += strspn(text, "T_, ");
    for (size_t i = 0; i < ARRAY_LEN(clocks); i++) {
        struct tm time = {0};
        long offset_s;
        const char *rest = strptime(text, clocks[i], &time);
        if (rest != NULL && read_zone(rest, &offset_s)) {
            *since_midnight_s = time.tm_hour * 3600L + time.tm_min * 60L + time.tm_sec - offset_s;
            return true;
        }
    }
    return false;
}

static bool read_calendar(const char *text, const char *const *formats, size_t count,
                          int64_t *epoch_s)
{
    for (size_t i = 0; i < count; i++) {
        struct tm date = {0};
        int64_t clock_s;
        const char *rest = strptime(text, formats[i], &date);
        if (rest == NULL || date.tm_year < 0 || !read_clock(rest, &clock_s))
            continue;
        int day = date.tm_mday;
        *epoch_s = timegm(&date) + clock_s;
        return date.tm_mday == day; /* timegm() turns 30 February into March. */
    }
    return false;
}

/* The three scales do not overlap between 1973 and 2096. */
static bool read_count(double count, int64_t *epoch_s)
{
    const double earliest_s = 1e8, latest_s = 4e9, spreadsheet_days_to_1970 = 25569;
    const double as_seconds[] = {count, count / 1000,
                                 round((count - spreadsheet_days_to_1970) * DAY_S)};
    for (size_t i = 0; i < ARRAY_LEN(as_seconds); i++) {
        if (as_seconds[i] >= earliest_s && as_seconds[i] <= latest_s) {
            *epoch_s = (int64_t)as_seconds[i];
            return true;
        }
    }
    return false;
}

bool field_to_time(struct slice text, enum date_order order, int64_t *epoch_s)
{
    double count;
    if (field_to_number(text, &count) && read_count(count, epoch_s))
        return true;
    if (text.len == 0 || text.len > FIELD_LEN_MAX)
        return false;

    char copy[FIELD_LEN_MAX + 1] = {0};
    memcpy(copy, text.data, text.len);
    return read_calendar(copy, plain_dates, ARRAY_LEN(plain_dates), epoch_s) ||
           read_calendar(copy, ordered_dates[order], ARRAY_LEN(ordered_dates[order]), epoch_s);
}
