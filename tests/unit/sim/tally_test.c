#include "sim/load/tally.h"

#include "base/mem.h"
#include "test.h"

TEST(errors_that_differ_only_in_numbers_are_one_kind)
{
    struct tally *tally = NEW(struct tally);
    tally_error(tally, "accept", 409, SLICE("trip_01ab is CANCELLED"));
    tally_error(tally, "accept", 409, SLICE("trip_ff93 is CANCELLED"));
    tally_error(tally, "accept", 409, SLICE("trip_01ab is REQUESTED"));
    tally_error(tally, "accept", 503, SLICE("trip_01ab is CANCELLED"));
    tally_error(tally, "arrive", 409, SLICE("trip_01ab is CANCELLED"));
    assert_int_equal(tally->error_kinds, 4);
    assert_int_equal(tally->errors[0].count, 2);
    assert_string_equal(tally->errors[0].example.text, "trip_01ab is CANCELLED");
    free(tally);
}

TEST(kinds_past_the_limit_are_still_counted)
{
    struct tally *tally = NEW(struct tally);
    for (int status = 1; status <= 100; status++)
        tally_error(tally, "booking", status, SLICE("no"));
    assert_int_equal(tally->error_kinds, TALLY_ERRORS_MAX);
    assert_string_equal(tally->errors[TALLY_ERRORS_MAX - 1].what, "other");
    assert_int_equal(tally->errors[TALLY_ERRORS_MAX - 1].count, 100 - (TALLY_ERRORS_MAX - 1));
    free(tally);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_that_differ_only_in_numbers_are_one_kind),
        cmocka_unit_test(kinds_past_the_limit_are_still_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
