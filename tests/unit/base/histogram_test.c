#include "base/histogram.h"

#include "base/mem.h"
#include "test.h"

TEST(percentiles_are_at_most_one_percent_high)
{
    struct histogram *histogram = NEW(struct histogram);
    assert_int_equal(histogram_percentile_us(histogram, 99), 0);
    for (int64_t i = 1; i <= 100; i++)
        histogram_add(histogram, i * i * i * i);
    for (int64_t percent = 1; percent <= 100; percent++) {
        int64_t exact = percent * percent * percent * percent;
        assert_in_range(histogram_percentile_us(histogram, (int)percent), exact,
                        exact + exact / 100);
    }
    histogram_add(histogram, INT64_MAX);
    assert_int_equal(histogram_percentile_us(histogram, 100), INT64_MAX);
    free(histogram);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(percentiles_are_at_most_one_percent_high)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
