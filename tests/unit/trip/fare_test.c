#include <math.h>

#include "base/rng.h"
#include "test.h"
#include "trip/fare.h"
#include "trip/route.h"

static const struct point start = {407500000, -739800000};

struct recorder {
    struct route_piece piece;
    struct cell cells[200];
    size_t count;
    int64_t now_ms;
    struct arena arena;
};

static void seal(struct recorder *recorder)
{
    struct buf body = {0};
    route_piece_seal(&recorder->piece, &body);
    recorder->cells[recorder->count++].body = arena_copy(&recorder->arena, buf_slice(&body));
    buf_fini(&body);
}

static void record(struct recorder *recorder, struct point at)
{
    route_piece_add(&recorder->piece, at, recorder->now_ms += 4000);
    if (route_piece_is_full(&recorder->piece))
        seal(recorder);
}

static int64_t distance_m(struct recorder *recorder)
{
    seal(recorder);
    int64_t total = route_distance_m(
        (struct cells){.items = recorder->cells, .len = recorder->count}, &recorder->arena);
    arena_fini(&recorder->arena);
    return total;
}

/* With a normal error on each axis. */
static struct point noisy(struct rng *rng, struct point at, double error_m)
{
    return point_travel(at, rng_between(rng, 0, 360),
                        error_m * sqrt(-2 * log(1 - rng_between(rng, 0, 1))));
}

TEST(pieces_are_standard_polylines)
{
    struct recorder recorder = {0};
    record(&recorder, (struct point){38500000, -120200000});
    record(&recorder, (struct point){40700000, -120950000});
    seal(&recorder);
    assert_slice(recorder.cells[0].body,
                 SLICE("{\"polyline6\":\"_p~iF~ps|U_ulLnnqC\",\"from\":4000,\"times\":\"?_yF\"}"));
    arena_fini(&recorder.arena);
}

TEST(a_damaged_piece_is_a_gap)
{
    static const char *const bodies[] = {
        "{\"polyline6\":\"_oov}D?_pR?\",\"from\":1,\"times\":\"?_|B\"}", /* Past the pole. */
        "{\"polyline6\":\"??_pR?\",\"from\":9223372036854775807,\"times\":\"?_|B\"}",
    };
    struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_LEN(bodies); i++) {
        struct cell cell = {.body = slice_of(bodies[i])};
        assert_int_equal(route_distance_m((struct cells){.items = &cell, .len = 1}, &arena), 0);
    }
    arena_fini(&arena);
}

TEST(a_drive_is_measured_at_any_speed_and_across_the_antimeridian)
{
    const struct point starts[] = {start, {-168000000, 1799900000}};
    const int strides_m[] = {4, 25, 50, 500};
    for (size_t i = 0; i < ARRAY_LEN(starts) * ARRAY_LEN(strides_m); i++) {
        struct recorder recorder = {0};
        for (int at_m = 0; at_m <= 3000; at_m += strides_m[i / 2])
            record(&recorder, point_travel(starts[i % 2], 80, at_m));
        assert_in_range(distance_m(&recorder), 2999, 3001);
    }
}

TEST(standing_still_is_not_billed)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct rng rng = {seed};
        struct recorder recorder = {0};
        for (int at_m = 0; at_m <= 2000; at_m += 50) {
            struct point at = point_travel(start, 30, at_m);
            /* Ten minutes at one light would add two kilometres, fix to fix. */
            for (int i = 0; i < (at_m == 1000 ? 150 : 1); i++)
                record(&recorder, i == 70 ? point_travel(at, 120, 90) : noisy(&rng, at, 8));
        }
        assert_in_range(distance_m(&recorder), 1940, 2260);
    }
}

TEST(corners_are_not_cut)
{
    struct recorder recorder = {0};
    struct point at = start;
    record(&recorder, at);
    for (int stride = 0; stride < 200; stride++)
        record(&recorder, at = point_travel(at, stride / 6 % 2 * 90, 20));
    assert_in_range(distance_m(&recorder), 3950, 4010);
}

TEST(even_heavy_noise_adds_little_to_a_parked_car)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct rng rng = {seed};
        struct recorder light = {0};
        struct recorder heavy = {0};
        for (int i = 0; i < 150; i++) {
            record(&light, noisy(&rng, start, 8));
            record(&heavy, noisy(&rng, start, 25));
        }
        assert_int_equal(distance_m(&light), 0);
        assert_in_range(distance_m(&heavy), 0, 700); /* Fix to fix, it is 6.6 km. */
    }
}

TEST(wild_fixes_are_not_billed)
{
    const struct point wild[] = {point_travel(start, 90, 1500), {100000000, 30028360}};
    for (size_t i = 0; i < 2 * ARRAY_LEN(wild); i++) {
        struct recorder recorder = {0};
        for (int at_m = 0; at_m <= 2000; at_m += 40) {
            bool is_wild = at_m == 1000 || (at_m == 1040 && i % 2 == 1);
            record(&recorder, is_wild ? wild[i / 2] : point_travel(start, 0, at_m));
        }
        assert_in_range(distance_m(&recorder), 1999, 2001);
    }
}

static void assert_fare(const char *category, uint32_t surge, const char *meter, const char *fare)
{
    struct tariff tariff;
    assert_int_equal(tariff_init(&tariff, SLICE("EUR"), NULL), OK);
    assert_int_equal(tariff_add_rate(&tariff, SLICE("*=250,120,30"), NULL), OK);
    assert_int_equal(tariff_add_rate(&tariff, SLICE("XL = 400, 205, 45"), NULL), OK);
    struct trip trip = {
        .request = {.category = slice_of(category), .surge = surge},
        .status = {.started_at_ms = 1000, .at_ms = 611400, .fare = slice_of(meter)}};
    struct arena arena = {0};
    struct buf out = {0};
    fare_put_json(&out, &tariff, &trip, 3300, &arena);
    assert_slice(buf_slice(&out), slice_of(fare));
    buf_fini(&out);
    arena_fini(&arena);
    tariff_fini(&tariff);
}

TEST(a_fare_is_base_distance_and_time_times_surge)
{
    assert_fare(
        "XL", 1500, "{\"extras_minor\":100}",
        "{\"currency\":\"EUR\",\"total_minor\":2403,\"base_minor\":400,\"distance_minor\":677,"
        "\"time_minor\":458,\"surge_minor\":768,\"extras_minor\":100,\"distance_meters\":3300,"
        "\"duration_seconds\":610,\"source\":\"route\"}");
    assert_fare(
        "other", 1000, "",
        "{\"currency\":\"EUR\",\"total_minor\":951,\"base_minor\":250,\"distance_minor\":396,"
        "\"time_minor\":305,\"surge_minor\":0,\"extras_minor\":0,\"distance_meters\":3300,"
        "\"duration_seconds\":610,\"source\":\"route\"}");
}

TEST(a_meter_replaces_the_rates_and_the_surge)
{
    assert_fare(
        "XL", 2000, "{\"meter_minor\":1234,\"currency\":\"TRY\",\"extras_minor\":66}",
        "{\"currency\":\"TRY\",\"total_minor\":1300,\"base_minor\":1234,\"distance_minor\":0,"
        "\"time_minor\":0,\"surge_minor\":0,\"extras_minor\":66,\"distance_meters\":3300,"
        "\"duration_seconds\":610,\"source\":\"meter\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_standard_polylines),
        cmocka_unit_test(a_damaged_piece_is_a_gap),
        cmocka_unit_test(a_drive_is_measured_at_any_speed_and_across_the_antimeridian),
        cmocka_unit_test(standing_still_is_not_billed),
        cmocka_unit_test(corners_are_not_cut),
        cmocka_unit_test(even_heavy_noise_adds_little_to_a_parked_car),
        cmocka_unit_test(wild_fixes_are_not_billed),
        cmocka_unit_test(a_fare_is_base_distance_and_time_times_surge),
        cmocka_unit_test(a_meter_replaces_the_rates_and_the_surge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
