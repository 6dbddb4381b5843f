#include "trip/fare.h"

#include "base/json_write.h"

/* These keep every product below within 63 bits, and every sum exact in a JSON number. */
#define RATE_MAX_MINOR INT64_C(100000000)
#define METER_MAX_MINOR INT64_C(1000000000000)
#define DISTANCE_MAX_M INT64_C(100000000)
#define DURATION_MAX_SECONDS INT64_C(10000000)

static bool is_currency(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < 'A' || text.data[i] > 'Z')
            return false;
    return text.len == 3;
}

enum err tariff_init(struct tariff *tariff, struct slice currency, struct diag *diag)
{
    *tariff = (struct tariff){.currency = currency};
    if (!is_currency(currency))
        return FAIL(diag, ERR_INVALID, "currency %.*s: expected three capitals, such as EUR",
                    SLICE_ARG(currency));
    return OK;
}

void tariff_fini(struct tariff *tariff)
{
    free(tariff->rates.items);
}

static struct rate *find_rate(const struct tariff *tariff, struct slice category)
{
    for (size_t i = 0; i < tariff->rates.len; i++)
        if (slice_eq(tariff->rates.items[i].category, category))
            return &tariff->rates.items[i];
    return NULL;
}

static bool take_amount(struct slice *rest, int64_t *out)
{
    uint64_t amount = 0;
    bool ok = slice_to_u64(slice_trim(slice_cut(rest, ',')), &amount) && amount <= RATE_MAX_MINOR;
    *out = (int64_t)amount;
    return ok;
}

enum err tariff_add_rate(struct tariff *tariff, struct slice text, struct diag *diag)
{
    struct slice rest = text;
    struct rate rate = {.category = slice_trim(slice_cut(&rest, '='))};
    if (rate.category.len == 0 || !take_amount(&rest, &rate.base_minor) ||
        !take_amount(&rest, &rate.per_km_minor) || !take_amount(&rest, &rate.per_minute_minor) ||
        rest.len > 0)
        return FAIL(diag, ERR_INVALID,
                    "fare %.*s: expected CATEGORY=BASE,PER_KM,PER_MINUTE in whole minor units, "
                    "such as UBER_X=250,120,30",
                    SLICE_ARG(text));
    struct rate *known = find_rate(tariff, rate.category);
    *(known != NULL ? known : VEC_PUSH(&tariff->rates)) = rate;
    return OK;
}

static enum err put_meter_fare(struct buf *out, yyjson_val *fare, struct diag *diag)
{
    static const struct slice names[] = {SLICE_INIT("total_minor"), SLICE_INIT("currency")};
    yyjson_val *values[ARRAY_LEN(names)];
    int64_t total = -1;
    TRY(json_pick_strictly(fare, "fare", names, values, ARRAY_LEN(names), diag));
    TRY(json_get_int(values[0], "fare.total_minor", 0, METER_MAX_MINOR, &total, diag));
    if (total < 0)
        return FAIL(diag, ERR_INVALID, "fare.total_minor: required");
    buf_put_int(json_key(out, "meter_minor"), total);

    if (json_is_absent(values[1]))
        return OK;
    if (!is_currency(json_slice(values[1])))
        return FAIL(diag, ERR_INVALID, "fare.currency: expected three capitals, such as EUR");
    json_put_string(json_key(out, "currency"), json_slice(values[1]));
    return OK;
}

enum err meter_parse(yyjson_val *fare, yyjson_val *extras, struct arena *arena, struct slice *out,
                     struct diag *diag)
{
    int64_t extras_minor = 0;
    TRY(json_get_int(extras, "extras_minor", 0, METER_MAX_MINOR, &extras_minor, diag));

    struct buf json = {0};
    buf_put_char(&json, '{');
    enum err err = json_is_absent(fare) ? OK : put_meter_fare(&json, fare, diag);
    buf_put_int(json_key(&json, "extras_minor"), extras_minor);
    buf_put_char(&json, '}');
    *out = arena_copy(arena, buf_slice(&json));
    buf_fini(&json);
    return err;
}

bool meter_is_recorded(struct slice meter, const struct trip_status *status)
{
    if (status->state == TRIP_COMPLETED)
        return slice_eq(meter, status->fare);
    struct arena arena = {0};
    yyjson_val *given = json_parse(meter, &arena);
    yyjson_val *bill = json_parse(status->fare, &arena);
    bool is_metered = yyjson_equals_str(yyjson_obj_get(bill, "source"), "meter");
    yyjson_val *total = yyjson_obj_get(given, "meter_minor");
    bool is_same =
        yyjson_equals(yyjson_obj_get(given, "extras_minor"),
                      yyjson_obj_get(bill, "extras_minor")) &&
        (is_metered ? yyjson_equals(total, yyjson_obj_get(bill, "base_minor")) : total == NULL);
    arena_fini(&arena);
    return is_same;
}

static int64_t scale(int64_t amount, int64_t times, int64_t over)
{
    return (amount * times + over / 2) / over;
}

void fare_put_json(struct buf *out, const struct tariff *tariff, const struct trip *trip,
                   int64_t distance_m, struct arena *arena)
{
    const struct trip_status *status = &trip->status;
    int64_t seconds = scale(MAX(status->at_ms - status->started_at_ms, 0), 1, 1000);
    const struct rate *rate = find_rate(tariff, trip->request.category);
    if (rate == NULL)
        rate = find_rate(tariff, SLICE("*"));

    int64_t base = rate->base_minor;
    int64_t distance = scale(rate->per_km_minor, MIN(distance_m, DISTANCE_MAX_M), 1000);
    int64_t time = scale(rate->per_minute_minor, MIN(seconds, DURATION_MAX_SECONDS), 60);
    int64_t surge = scale(base + distance + time, trip->request.surge - SURGE_NONE, SURGE_NONE);

    yyjson_val *meter = json_parse(status->fare, arena);
    yyjson_val *metered = yyjson_obj_get(meter, "meter_minor");
    yyjson_val *currency = yyjson_obj_get(meter, "currency");
    int64_t extras = yyjson_get_sint(yyjson_obj_get(meter, "extras_minor"));
    if (metered != NULL) {
        base = yyjson_get_sint(metered);
        distance = time = surge = 0;
    }

    buf_put_char(out, '{');
    json_put_string(json_key(out, "currency"),
                    currency != NULL ? json_slice(currency) : tariff->currency);
    buf_put_int(json_key(out, "total_minor"), base + distance + time + surge + extras);
    buf_put_int(json_key(out, "base_minor"), base);
    buf_put_int(json_key(out, "distance_minor"), distance);
    buf_put_int(json_key(out, "time_minor"), time);
    buf_put_int(json_key(out, "surge_minor"), surge);
    buf_put_int(json_key(out, "extras_minor"), extras);
    buf_put_int(json_key(out, "distance_meters"), distance_m);
    buf_put_int(json_key(out, "duration_seconds"), seconds);
    json_put_string(json_key(out, "source"), metered != NULL ? SLICE("meter") : SLICE("route"));
    buf_put_char(out, '}');
}
