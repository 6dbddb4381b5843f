/* What a trip costs. Money is whole minor units (cents, say), and every part is rounded half up. */
#pragma once

#include "base/json_read.h"
#include "base/mem.h"
#include "trip/trip.h"

struct rate {
    struct slice category; /* "*" stands for all that have no rate of their own. */
    int64_t base_minor, per_km_minor, per_minute_minor;
};

/* Borrows its text. */
struct tariff {
    struct slice currency;
    VEC(struct rate) rates;
};

/* Add a rate for "*" before any trip is priced. */
enum err tariff_init(struct tariff *tariff, struct slice currency, struct diag *diag);
void tariff_fini(struct tariff *tariff);

/* Adds or replaces a rate, given as CATEGORY=BASE,PER_KM,PER_MINUTE. */
enum err tariff_add_rate(struct tariff *tariff, struct slice text, struct diag *diag);

/* Checks the `fare` and `extras_minor` of a `complete`, and gives the JSON kept in its status. */
enum err meter_parse(yyjson_val *fare, yyjson_val *extras, struct arena *arena, struct slice *out,
                     struct diag *diag);

/* Whether a COMPLETED or BILLED status says what that meter says. */
bool meter_is_recorded(struct slice meter, const struct trip_status *status);

/* Writes the body of the `payment` cell for a COMPLETED trip. Its parts add up to its total. */
void fare_put_json(struct buf *out, const struct tariff *tariff, const struct trip *trip,
                   int64_t distance_m, struct arena *arena);
