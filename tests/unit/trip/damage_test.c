/* Damaged cells of a trip. */
#include "test.h"
#include "trip/request.h"
#include "trip/status.h"

#define PICKUP(hex) "\"pickup_location\":{\"latitude\":1,\"longitude\":2,\"h3_index\":\"" hex "\"}"
#define PLACE PICKUP("88756e0a65fffff")
#define CATEGORY ",\"vehicle_category\":\"UBER_X\""
#define SURGE ",\"surge_multiplier\":1.5"
#define MAX_ETA ",\"max_acceptable_eta_seconds\":600"
#define READ(members) read_cell(SLICE("{\"rider_uuid\":\"r\"," members "}"))

static enum err read_cell(struct slice body)
{
    struct arena arena = {0};
    struct trip_request request;
    enum err err = trip_request_parse(&(struct cell){.body = body}, &arena, &request, NULL);
    arena_fini(&arena);
    return err;
}

/* Without its surge, for one, the trip would be billed at a multiplier of 0. */
TEST(a_cell_that_lacks_a_member_is_damaged)
{
    assert_int_equal(READ(PLACE CATEGORY SURGE MAX_ETA), OK);
    assert_int_equal(READ(PICKUP("") CATEGORY SURGE MAX_ETA), ERR_CORRUPT);
    assert_int_equal(READ(PLACE SURGE MAX_ETA), ERR_CORRUPT);
    assert_int_equal(READ(PLACE CATEGORY MAX_ETA), ERR_CORRUPT);
    assert_int_equal(READ(PLACE CATEGORY SURGE), ERR_CORRUPT);
}

static enum err read_status(const char *body)
{
    struct arena arena = {0};
    struct trip_status status;
    enum err err = trip_status_parse(&(struct cell){.body = slice_of(body)}, &arena, &status, NULL);
    arena_fini(&arena);
    return err;
}

#define BOOKED_AT(ms) "{\"state\":\"REQUESTED\",\"reason\":\"booked\",\"at\":" ms "}"

TEST(a_time_that_sums_would_overflow_is_damage)
{
    assert_int_equal(read_status(BOOKED_AT("1800000000000")), OK);
    assert_int_equal(read_status(BOOKED_AT("9223372036854775807")), ERR_CORRUPT);
    assert_int_equal(read_status(BOOKED_AT("-9223372036854775807")), ERR_CORRUPT);
}

TEST(no_booking_is_stored_at_a_place_that_none_may_name)
{
    struct place place;
    assert_int_equal(place_from_degrees(1e-7, 0, &place, NULL), OK);
    assert_int_equal(place_from_degrees(1e-9, 0, &place, NULL), ERR_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_that_lacks_a_member_is_damaged),
        cmocka_unit_test(a_time_that_sums_would_overflow_is_damage),
        cmocka_unit_test(no_booking_is_stored_at_a_place_that_none_may_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
