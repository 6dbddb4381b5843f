#include "cluster/redis_layout.h"

#include <stdio.h>

#include "base/digits.h"
#include "cluster/redis_client.h"

enum {
    GEO_LAT_MAX_E7 = 850511287,
    MOTION_UNITS = 100, /* Bearing and speed are in hundredths, and -1 if unknown. */
    /* A replica that takes over may have a clock that is this far behind. */
    CLOCK_LAG_MAX_MS = 1000,
};

enum field { SEEN, STAMP, LAT, LNG, STATUS, BEARING, SPEED, FIELD_COUNT };

static const struct {
    int64_t least, most;
} ranges[FIELD_COUNT] = {
    [SEEN] = {0, INT64_C(1) << 46},
    [STAMP] = {0, INT64_C(1) << 46},
    [LAT] = {-900000000, 900000000},
    [LNG] = {-1800000000, 1800000000},
    [STATUS] = {DRIVER_AVAILABLE, DRIVER_IN_TRANSIT},
    [BEARING] = {-1, 36000},
    [SPEED] = {-1, UINT16_MAX},
};

enum err redis_prefix_check(const char *prefix, struct diag *diag)
{
    size_t len = prefix != NULL ? strlen(prefix) : 0;
    if (len == 0 || len > REDIS_PREFIX_MAX || strpbrk(prefix, "{}") != NULL)
        return FAIL(diag, ERR_INVALID, "--redis-prefix: expected 1 to %d bytes, and no braces",
                    REDIS_PREFIX_MAX);
    return OK;
}

struct redis_key redis_key_of(const char *prefix, enum redis_kind kind, struct area area)
{
    static const char *const stems[] = {
        [REDIS_GEO] = "geo:", [REDIS_RECORDS] = "records:", [REDIS_INDEX] = ""};
    struct area_name name;
    struct slice tag = kind == REDIS_INDEX ? SLICE("areas") : area_format(area, &name);
    struct redis_key key = {.slot = redis_slot_of(tag)};
    snprintf(key.text, sizeof key.text, "%s:%s{%.*s}", prefix, stems[kind], SLICE_ARG(tag));
    return key;
}

bool redis_can_place(struct point point)
{
    return point.lat_e7 >= -GEO_LAT_MAX_E7 && point.lat_e7 <= GEO_LAT_MAX_E7;
}

static int64_t motion_to_field(float value)
{
    return value < 0 ? -1 : (int64_t)(value * MOTION_UNITS + 0.5F);
}

static float motion_of_field(int64_t field)
{
    return field < 0 ? -1 : (float)field / MOTION_UNITS;
}

struct slice redis_record_format(const struct sighting *sighting, int64_t seen_ms,
                                 char out[REDIS_RECORD_SIZE])
{
    const int64_t fields[FIELD_COUNT] = {
        [SEEN] = seen_ms,
        [STAMP] = sighting->at_ms,
        [LAT] = sighting->at.lat_e7,
        [LNG] = sighting->at.lng_e7,
        [STATUS] = sighting->status,
        [BEARING] = motion_to_field(sighting->bearing_deg),
        [SPEED] = motion_to_field(sighting->speed_mps),
    };
    char *at = out;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        uint64_t magnitude;
        at = digits_put_sign(at, fields[i], &magnitude);
        at = digits_put(at, magnitude);
        *at++ = ' ';
    }
    memcpy(at, sighting->category.data, sighting->category.len);
    return (struct slice){out, (size_t)(at - out) + sighting->category.len};
}

static bool take_field(struct slice *text, enum field field, int64_t *out)
{
    struct slice word = slice_cut(text, ' ');
    bool is_negative = slice_take_prefix(&word, SLICE("-"));
    uint64_t magnitude;
    if (!slice_to_u64(word, &magnitude) || magnitude > INT64_MAX)
        return false;
    *out = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return *out >= ranges[field].least && *out <= ranges[field].most;
}

bool redis_record_parse(struct slice driver, struct slice text, int64_t now_ms,
                        struct driver_record *out)
{
    int64_t fields[FIELD_COUNT];
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (!take_field(&text, field, &fields[field]))
            return false;
    int64_t age_ms = now_ms - fields[SEEN];
    *out = (struct driver_record){
        .last = {.driver = driver,
                 .category = text,
                 .at = {(int32_t)fields[LAT], (int32_t)fields[LNG]},
                 .at_ms = fields[STAMP],
                 .bearing_deg = motion_of_field(fields[BEARING]),
                 .speed_mps = motion_of_field(fields[SPEED]),
                 .status = (enum driver_status)fields[STATUS]},
        .age_ms = (int32_t)MIN(MAX(age_ms, 0), INT32_MAX),
        .is_home = true,
    };
    return age_ms >= -CLOCK_LAG_MAX_MS && slice_is_name(driver, DRIVER_ID_MAX) &&
           slice_is_name(text, CATEGORY_MAX);
}
