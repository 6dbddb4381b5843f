#include "sim/trip_file.h"

#include "base/rng.h"
#include "test.h"

#define HEADER "pickup_time,dropoff_time,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n"
#define PLACES ",40.75,-73.99,40.76,-73.98\n"

static struct trip_file parse(const char *text)
{
    struct trip_file file;
    struct diag diag;
    if (trip_file_parse(slice_of(text), (struct trip_file_hints){0}, &file, &diag) != OK)
        fail_msg("%s", diag.text);
    return file;
}

TEST(rides_come_in_order_with_long_gaps_cut)
{
    struct trip_file file = parse(HEADER "2088-01-01 00:00:00,2088-01-01 00:01:00" PLACES
                                         "2013-03-01 08:00:30,2013-03-01 08:10:30" PLACES
                                         "2013-03-01 08:00:00,2013-03-01 08:05:00" PLACES);
    const struct ride *rides = file.rides.items;
    assert_int_equal(file.rides.len, 3);
    assert_int_equal(file.first_epoch_s, 1362124800);
    assert_int_equal(rides[0].at_ms, 0);
    assert_int_equal(rides[0].duration_ms, 300000);
    assert_int_equal(rides[0].pickup.lat_e7, 407500000);
    assert_int_equal(rides[0].dropoff.lng_e7, -739800000);
    assert_int_equal(rides[1].at_ms, 30000);
    assert_int_equal(rides[2].at_ms, 30000 + TRIP_FILE_QUIET_MAX_S * 1000);
    assert_float_equal(file.speed_mps, 1395.0 / 300, 0.01);
    trip_file_fini(&file);
}

TEST(each_flaw_is_counted_with_its_line)
{
    struct trip_file file =
        parse("\"A title\nof two lines\"\n" HEADER
              "2013-03-01 08:00,2013-03-01 08:05,40,75,-73,99,40,76,-73,98\r\n"
              "2013-03-01 08:00,2013-03-01 08:05,40.75\r"
              "soon,2013-03-01 08:05" PLACES
              "2013-03-01 08:00,2013-03-01 08:05,404.75,-73.99,40.76,-73.98\n"
              "2013-03-01 08:00,2013-03-01 08:05,40.75,-73.99,40.76,0\n"
              "2013-03-01 08:00,2013-03-01 08:00" PLACES "2013-03-01 08:00,2013-03-03 08:00" PLACES
              "2013-03-01 08:00,2013-03-01 08:05,40.75,-73.99,47.76,-73.98\n");
    assert_int_equal(file.rides.len, 0);
    assert_int_equal(file.skipped_rows, 8);
    for (enum flaw flaw = 0; flaw <= FLAW_TOO_FAST; flaw++) {
        assert_int_equal(file.skipped[flaw].rows, 1);
        assert_int_equal(file.skipped[flaw].first_line, 4 + flaw);
    }
    assert_string_equal(file.skipped[FLAW_ZERO_COORDINATE].first_column, "dropoff_lon");
    trip_file_fini(&file);
}

TEST(traces_are_merged_by_time)
{
    struct trip_file file = parse("TIMESTAMP,POLYLINE\n"
                                  "1372636810,\"[[-8.5,41.5]]\"\n"
                                  "1372636800,\"[[-8.1,41.1],[-8.2,\"\"x\"\"]]\"\n"
                                  "1372636800,[]\n"
                                  "1372636800,\"[[-8.6,41.1],[-8.7,41.2]]\"\n");
    const struct trace_fix *fixes = file.fixes.items;
    assert_int_equal(file.traces, 2);
    assert_int_equal(file.fixes.len, 3);
    assert_int_equal(fixes[1].at_ms, 10000);
    assert_int_equal(fixes[1].trace, 0);
    assert_int_equal(fixes[2].at_ms, 15000);
    assert_int_equal(fixes[2].trace, 1);
    assert_int_equal(fixes[2].at.lat_e7, 412000000);
    assert_int_equal(file.skipped[FLAW_BAD_TRACE].first_line, 3);
    assert_int_equal(file.skipped[FLAW_EMPTY_TRACE].first_line, 4);
    trip_file_fini(&file);
}

TEST(damaged_files_are_read_or_refused)
{
    static const char sound[] = HEADER "13/03/2013 08:00,13/03/2013 08:05" PLACES
                                       "\"1362124800\",1 Mar 2013 8:05 AM" PLACES;
    static const char damage[] = ",;\t\r\n\"-.:/ 09e\xFF";
    struct rng rng = {1};
    for (int round = 0; round < 5000; round++) {
        char text[sizeof sound];
        memcpy(text, sound, sizeof sound);
        for (int hits = 0; hits < 3; hits++)
            text[rng_below(&rng, sizeof sound - 1)] = damage[rng_below(&rng, sizeof damage - 1)];

        struct trip_file file;
        struct diag diag = {""};
        if (trip_file_parse(slice_of(text), (struct trip_file_hints){0}, &file, &diag) == OK) {
            assert_in_range(file.rides.len + file.skipped_rows, 0, 5);
            trip_file_fini(&file);
        } else {
            assert_string_not_equal(diag.text, "");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rides_come_in_order_with_long_gaps_cut),
        cmocka_unit_test(each_flaw_is_counted_with_its_line),
        cmocka_unit_test(traces_are_merged_by_time),
        cmocka_unit_test(damaged_files_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
