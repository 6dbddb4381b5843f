#include "sim/field.h"

#include "base/macros.h"
#include "test.h"

static const int64_t march_first = 1362145071; /* 2013-03-01 13:37:51 UTC */

static int64_t time_of(const char *text, enum date_order order)
{
    int64_t epoch_s = 0;
    if (!field_to_time(slice_of(text), order, &epoch_s))
        fail_msg("refused %s", text);
    return epoch_s;
}

TEST(spellings_of_one_time_agree)
{
    static const char *const spellings[] = {
        "2013-03-01 13:37:51",
        "2013-03-01T13:37:51Z",
        "2013-03-01T13:37:51.250",
        "2013-03-01 13:37:51 UTC",
        "2013-03-01T08:37:51-05:00",
        "2013-03-02 00:07:51+1030",
        "2013/3/1 13:37:51",
        "01.03.2013 13:37:51",
        "1.3.13 13.37.51",
        "1 Mar 2013 13:37:51",
        "01-MAR-13 1:37:51 pm",
        "March 1, 2013, 1:37:51 PM",
        "2013 Mar 01 01:37:51 PM",
        "20130301T133751",
        "20130301133751",
        "1362145071",
        "1362145071000",
        "41334,567951389",
    };
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        assert_int_equal(time_of(spellings[i], DATE_DAY_FIRST), march_first);
        assert_int_equal(time_of(spellings[i], DATE_MONTH_FIRST), march_first);
    }
}

TEST(slashes_follow_the_order_given)
{
    assert_int_equal(time_of("01/03/2013 13:37:51", DATE_DAY_FIRST), march_first);
    assert_int_equal(time_of("01-03-13 13:37:51", DATE_DAY_FIRST), march_first);
    assert_int_equal(time_of("3/1/13 1:37 PM", DATE_MONTH_FIRST), march_first - 51);
    assert_int_equal(time_of("3/1/2013 12:00 AM", DATE_MONTH_FIRST), 1362096000);
}

TEST(other_text_is_no_time)
{
    static const char *const others[] = {
        "",
        "0",
        "NULL",
        "2013-03-01",
        "01/03/2013",
        "01.03.2013",
        "20130301",
        "13:37:51",
        "2013-02-30 10:00:00",
        "2013-03-01 25:00:00",
        "2013-03-01 13:37:51 EST",
        "13/13/2013 10:00",
    };
    int64_t epoch_s;
    for (size_t i = 0; i < ARRAY_LEN(others); i++)
        if (field_to_time(slice_of(others[i]), DATE_DAY_FIRST, &epoch_s))
            fail_msg("accepted %s", others[i]);
}

TEST(numbers_take_either_decimal_mark)
{
    double value;
    assert_true(field_to_number(SLICE("-73,5"), &value) && value == -73.5);
    assert_true(field_to_number(SLICE("\u221273.5"), &value) && value == -73.5);
    assert_false(field_to_number(SLICE("40.773.613"), &value));
    assert_false(field_to_number(SLICE("1,234.5"), &value));
    assert_false(field_to_number(SLICE("NaN"), &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_time_agree),
        cmocka_unit_test(slashes_follow_the_order_given),
        cmocka_unit_test(other_text_is_no_time),
        cmocka_unit_test(numbers_take_either_decimal_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
