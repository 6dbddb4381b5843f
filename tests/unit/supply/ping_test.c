#include <math.h>

#include "supply/fleet.h"

static void assert_refused(enum err err, const char *field)
{
    assert_int_equal(err, ERR_INVALID);
    assert_non_null(strstr(fleet.refusal.text, field));
}

static void assert_bad_fields_are_refused(void)
{
    char text[DRIVER_ID_MAX + 2] = {0};
    memset(text, 'x', DRIVER_ID_MAX + 1);
    assert_refused(fleet_send(&(struct ping){.lat_deg = 1}, 1), "driver_uuid");
    assert_refused(PING(text, 41, 29), "driver_uuid");
    assert_refused(PING("\xC0\x80", 41, 29), "driver_uuid");
    assert_refused(PING("a", 91, 29), "latitude");
    assert_refused(PING("a", NAN, 29), "latitude");
    assert_refused(PING("a", 41, -INFINITY), "longitude");
    assert_refused(PING("a", 0, 0), "(0, 0)");
    assert_refused(PING("a", 41, 29, .bearing_deg = 361), "bearing_degrees");
    assert_refused(PING("a", 41, 29, .bearing_deg = NAN), "bearing_degrees");
    assert_refused(PING("a", 41, 29, .speed_mps = INFINITY), "speed_meters_per_sec");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): gRPC can carry any number. */
    assert_refused(PING("a", 41, 29, .status = DRIVER_STATUS_KEPT + 1), "status");
    assert_refused(PING("a", 41, 29, .category = {text, CATEGORY_MAX + 1}), "vehicle_category");
    assert_refused(PING("a", 41, 29, .category = SLICE("\xFF")), "vehicle_category");

    const int64_t gps_rollover_ms = INT64_C(1024) * 7 * 86400000;
    const int64_t stamps[] = {START_MS + 60001, START_MS - 60001, START_MS - gps_rollover_ms,
                              START_MS / 1000,  INT64_MIN,        INT64_MAX};
    for (size_t i = 0; i < ARRAY_LEN(stamps); i++)
        assert_refused(PING("a", 41, 29, .at_ms = stamps[i]), "timestamp_epoch_ms");
}

TEST(a_bad_field_is_refused_by_name_and_changes_nothing)
{
    assert_bad_fields_are_refused();
    assert_int_equal(supply_census(fleet.supply).remembered, 0);
    PING("a", 41.001, 29);
    assert_bad_fields_are_refused();
    assert_true(fleet_offers("a", 41.001, 29));
}

TEST(the_greenwich_meridian_is_a_real_place)
{
    assert_int_equal(PING("a", 51.4779, 0), OK);
    assert_true(fleet_offers("a", 51.4779, 0));
}

TEST(the_good_pings_of_a_batch_count)
{
    struct ping pings[100];
    for (size_t i = 0; i < ARRAY_LEN(pings); i++)
        pings[i] = (struct ping){SLICE("a"), .lat_deg = i == 70 ? 91 : 41, .lng_deg = 29};
    pings[99].lat_deg = 41.001;
    assert_refused(fleet_send(pings, ARRAY_LEN(pings)), "latitude");
    assert_int_equal(fleet.refused_index, 70);
    assert_true(fleet_offers("a", 41.001, 29));
}

TEST(a_stamp_ten_years_ahead_does_not_block_later_pings)
{
    PING("a", 41, 29, .at_ms = START_MS);
    assert_refused(PING("a", 41.001, 29, .at_ms = START_MS + 315360000000), "timestamp_epoch_ms");
    fleet_wait(4000);
    PING("a", 41.002, 29, .at_ms = fleet.now_ms);
    assert_true(fleet_offers("a", 41.002, 29));
}

TEST(the_newest_stamp_of_a_batch_wins_and_the_rest_are_not_refused)
{
    for (int64_t t = START_MS - 8000; t <= START_MS; t += 8000) {
        struct ping pings[] = {
            {SLICE("a"), .lat_deg = 41.008, .lng_deg = 29, .at_ms = t + 8000},
            {SLICE("a"), .lat_deg = 41.000, .lng_deg = 29, .at_ms = t},
            {SLICE("a"), .lat_deg = 41.004, .lng_deg = 29, .at_ms = t + 4000},
        };
        assert_int_equal(fleet_send(pings, 3), OK);
        assert_true(fleet_offers("a", 41.008, 29));
    }
}

TEST(of_equal_stamps_the_later_arrival_wins)
{
    PING("a", 41, 29, .at_ms = START_MS);
    PING("a", 41.001, 29, .at_ms = START_MS);
    assert_true(fleet_offers("a", 41.001, 29));
}

TEST(a_straggler_does_not_keep_a_driver_fresh)
{
    PING("a", 41, 29);
    fleet_wait(TTL_MS - 1);
    PING("a", 41.001, 29, .at_ms = START_MS - 1);
    assert_true(fleet_offers("a", 41, 29));
    fleet_wait(1);
    assert_false(fleet_find("a"));
}

TEST(a_stamp_that_ran_ahead_never_hides_the_driver)
{
    PING("a", 41, 29, .at_ms = START_MS + 59000);
    PING("a", 41.001, 29);
    assert_true(fleet_offers("a", 41.001, 29));

    PING("b", 42, 29, .at_ms = START_MS + 59000);
    for (int i = 0; i < 5; i++) {
        fleet_wait(4000);
        assert_true(fleet_find("b"));
        assert_int_equal(PING("b", 42.001, 29, .at_ms = fleet.now_ms), OK);
    }
    assert_true(fleet_offers("b", 42.001, 29));
}

TEST(a_phone_whose_clock_lags_comes_back_after_leaving_or_expiring)
{
    PING("a", 41, 29);
    PING("b", 42, 29);
    supply_leave(fleet.supply, fleet.now_ms, SLICE("a"));
    assert_false(fleet_find("a"));
    PING("a", 41.001, 29, .at_ms = fleet.now_ms - 50000);
    assert_true(fleet_offers("a", 41.001, 29));

    fleet_wait(TTL_MS);
    PING("b", 42.001, 29, .at_ms = fleet.now_ms - 50000);
    assert_true(fleet_offers("b", 42.001, 29));
}

TEST(no_older_ping_undoes_offline_however_late)
{
    const int64_t offline_ms = START_MS + 59000;
    PING("a", 41, 29, .at_ms = offline_ms, .status = DRIVER_OFFLINE);
    for (int i = 0; i < 130; i++) {
        PING("a", 41, 29, .at_ms = offline_ms - 1);
        assert_false(fleet_find("a"));
        fleet_wait(1000);
    }
    assert_int_equal(supply_census(fleet.supply).remembered, 0);
}

TEST(offline_without_a_stamp_bars_stamps_that_ran_ahead)
{
    PING("a", 41, 29, .at_ms = START_MS + 30000);
    PING("a", 41, 29, .status = DRIVER_OFFLINE);
    PING("a", 41, 29, .at_ms = START_MS + 26000);
    assert_false(fleet_find("a"));
    PING("a", 41, 29, .at_ms = START_MS + 31000);
    assert_true(fleet_find("a"));
}

TEST(offline_counts_even_from_an_impossible_place)
{
    PING("a", 41, 29);
    assert_int_equal(PING("a", 10, 3, .status = DRIVER_OFFLINE), OK);
    assert_false(fleet_find("a"));
    assert_int_equal(PING("a", 41, 29), OK);
}

TEST(a_lone_jump_is_never_shown)
{
    for (int i = 0; i < 2; i++) {
        assert_int_equal(PING("a", 48.137, 11.575), OK);
        fleet_wait(6000);
        assert_refused(PING("a", 10, 3.002836), "jump");
        assert_int_equal(fleet_search(10, 3.002836, 50000, 1), 0);
        assert_true(fleet_offers("a", 48.137, 11.575));
    }
}

TEST(a_bad_first_fix_gives_way_to_two_that_agree)
{
    PING("a", 10, 3.002836);
    assert_refused(PING("a", 20, 20), "jump");
    assert_refused(PING("a", 48.137, 11.575), "jump");
    assert_int_equal(PING("a", 48.138, 11.575), OK);
    assert_true(fleet_offers("a", 48.138, 11.575));
}

TEST(a_jump_is_measured_against_the_time_between_the_fixes)
{
    PING("a", 41, 29, .at_ms = START_MS - 30000);
    PING("b", 41, 29, .at_ms = START_MS - 30000);
    assert_int_equal(PING("a", 41.0449, 29, .at_ms = START_MS), OK); /* 4,993 m of 5,000. */
    assert_refused(PING("b", 41.0450, 29, .at_ms = START_MS), "jump");
    assert_refused(PING("a", 41.0629, 29, .at_ms = START_MS), "jump"); /* 2,002 m in no time. */
}

TEST(a_clock_that_steps_back_neither_hides_drivers_nor_keeps_them)
{
    PING("a", 41, 29, .at_ms = fleet.now_ms);
    PING("silent", 42, 29);
    fleet.now_ms -= 3600000;
    assert_true(fleet_offers("silent", 42, 29));
    PING("a", 41.001, 29, .at_ms = fleet.now_ms);
    assert_true(fleet_offers("a", 41.001, 29));
    fleet_wait(TTL_MS);
    assert_false(fleet_find("silent"));
}

TEST(a_clock_that_jitters_does_not_age_drivers)
{
    PING("a", 41, 29);
    for (int i = 0; i < 2 * TTL_MS; i++)
        supply_sweep(fleet.supply, START_MS + i % 2 * 5);
    assert_true(fleet_find("a"));
}

TEST(after_a_step_forward_the_next_ping_counts)
{
    PING("a", 41, 29);
    fleet.now_ms += 315360000000;
    assert_false(fleet_find("a"));
    PING("a", 41, 29, .at_ms = fleet.now_ms);
    assert_true(fleet_offers("a", 41, 29));
}

TEST(category_and_status_are_kept_for_a_minute_past_expiry)
{
    PING("a", 41, 29, .category = SLICE("BLACK"), .status = DRIVER_IN_TRANSIT);
    fleet_wait(TTL_MS + 59999);
    PING("a", 41, 29, .status = DRIVER_STATUS_KEPT);
    assert_true(fleet_find("a"));
    assert_slice(fleet.found[0].category, SLICE("BLACK"));
    assert_int_equal(fleet.found[0].status, DRIVER_IN_TRANSIT);

    fleet.now_ms += TTL_MS + 60000; /* With no sweep. */
    PING("a", 41, 29, .status = DRIVER_STATUS_KEPT);
    assert_true(fleet_offers("a", 41, 29));
    assert_slice(fleet.found[0].category, SLICE("UBER_X"));
}

TEST(a_bearing_is_unknown_at_a_standstill)
{
    PING("a", 41, 29, .bearing_deg = 359.5F, .speed_mps = 12.25F);
    assert_true(fleet_find("a"));
    assert_true(fleet.found[0].bearing_deg == 359.5F && fleet.found[0].speed_mps == 12.25F);
    PING("a", 41, 29, .bearing_deg = 90, .speed_mps = 0);
    assert_true(fleet_find("a"));
    assert_true(fleet.found[0].bearing_deg < 0 && fleet.found[0].speed_mps == 0);
    PING("a", 41, 29, .bearing_deg = -1, .speed_mps = -1);
    assert_true(fleet_find("a"));
    assert_true(fleet.found[0].bearing_deg < 0 && fleet.found[0].speed_mps < 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(a_bad_field_is_refused_by_name_and_changes_nothing),
        FLEET_TEST(the_greenwich_meridian_is_a_real_place),
        FLEET_TEST(the_good_pings_of_a_batch_count),
        FLEET_TEST(a_stamp_ten_years_ahead_does_not_block_later_pings),
        FLEET_TEST(the_newest_stamp_of_a_batch_wins_and_the_rest_are_not_refused),
        FLEET_TEST(of_equal_stamps_the_later_arrival_wins),
        FLEET_TEST(a_straggler_does_not_keep_a_driver_fresh),
        FLEET_TEST(a_stamp_that_ran_ahead_never_hides_the_driver),
        FLEET_TEST(a_phone_whose_clock_lags_comes_back_after_leaving_or_expiring),
        FLEET_TEST(no_older_ping_undoes_offline_however_late),
        FLEET_TEST(offline_without_a_stamp_bars_stamps_that_ran_ahead),
        FLEET_TEST(offline_counts_even_from_an_impossible_place),
        FLEET_TEST(a_lone_jump_is_never_shown),
        FLEET_TEST(a_bad_first_fix_gives_way_to_two_that_agree),
        FLEET_TEST(a_jump_is_measured_against_the_time_between_the_fixes),
        FLEET_TEST(a_clock_that_steps_back_neither_hides_drivers_nor_keeps_them),
        FLEET_TEST(a_clock_that_jitters_does_not_age_drivers),
        FLEET_TEST(after_a_step_forward_the_next_ping_counts),
        FLEET_TEST(category_and_status_are_kept_for_a_minute_past_expiry),
        FLEET_TEST(a_bearing_is_unknown_at_a_standstill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
