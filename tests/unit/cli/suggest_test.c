#include "cli/suggest.h"

#include <stdio.h>

#include "base/rng.h"
#include "cli/settings.h"
#include "test.h"

static const char *meant_by(const char *typed)
{
    struct suggestion suggestion = {.typed = slice_of(typed)};
    SETTING_EACH (row, SERVE)
        suggest(&suggestion, row->name, row->name);
    return suggestion.meant;
}

TEST(each_kind_of_slip_costs_one)
{
    static const char *const slips[] = {"lsten", "liisten", "lasten", "litsen"};
    for (size_t i = 0; i < ARRAY_LEN(slips); i++)
        assert_int_equal(suggest_distance(slice_of(slips[i]), SLICE("listen")), 1);
    assert_int_equal(suggest_distance(SLICE("DRIVER_TTL"), SLICE("driver-ttl")), 0);
    assert_int_equal(suggest_distance(SLICE(""), SLICE("data")), 4);
}

TEST(any_setting_is_found_after_one_wrong_letter)
{
    struct rng rng = {1};
    SETTING_EACH (row, SERVE) {
        char typed[SUGGEST_NAME_MAX];
        size_t len = (size_t)snprintf(typed, sizeof typed, "%s", row->name);
        typed[rng_below(&rng, (uint32_t)len)] = '#';
        const char *meant = meant_by(typed);
        assert_non_null(meant);
        assert_int_equal(suggest_distance(slice_of(typed), slice_of(meant)), 1);
    }
}

TEST(what_is_far_from_all_gets_no_suggestion)
{
    char overlong[2 * SUGGEST_NAME_MAX] = "listen";
    memset(overlong + strlen(overlong), 'n', SUGGEST_NAME_MAX);
    assert_null(meant_by(overlong));
    assert_null(meant_by("xylophone"));
    assert_null(meant_by("d"));
    assert_null(meant_by(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_slip_costs_one),
        cmocka_unit_test(any_setting_is_found_after_one_wrong_letter),
        cmocka_unit_test(what_is_far_from_all_gets_no_suggestion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
