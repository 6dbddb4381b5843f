#include "api/pseudonyms.h"

#include "test.h"

struct name {
    char text[32];
};

/* As a node that has just started would give it. */
static struct name name_of(const char *secret, const char *rider, int64_t now_ms,
                           const char *driver)
{
    struct token_key *key = token_key_new(slice_of(secret));
    struct pseudonyms *pseudonyms = pseudonyms_new(key);
    struct sighting car = {.driver = slice_of(driver)};
    struct slice shown = pseudonyms_apply(pseudonyms, slice_of(rider), now_ms, &car, 1)->driver;
    struct name name = {0};
    memcpy(name.text, shown.data, shown.len);
    pseudonyms_free(pseudonyms);
    token_key_free(key);
    return name;
}

TEST(a_name_holds_for_one_secret_rider_minute_and_driver)
{
    const struct name names[] = {
        name_of("secret", "rider", 0, "driver"),
        name_of("secret", "rider", PSEUDONYM_PERIOD_MS - 1, "driver"),
        name_of("secret", "rider", PSEUDONYM_PERIOD_MS, "driver"),
        name_of("secret", "rider", 0, "other"),
        name_of("secret", "other", 0, "driver"),
        name_of("other", "rider", 0, "driver"),
    };
    assert_string_equal(names[0].text, names[1].text);
    for (size_t i = 2; i < ARRAY_LEN(names); i++)
        assert_string_not_equal(names[0].text, names[i].text);
}

TEST(ties_go_by_the_new_names_and_times_are_whole_seconds)
{
    static const char ids[] = "abcdefghijklmnopqrst";
    struct sighting cars[sizeof ids - 1];
    for (size_t i = 0; i < ARRAY_LEN(cars); i++)
        cars[i] = (struct sighting){
            .driver = {&ids[i], 1}, .distance_m = i < 10 ? 5 : 9, .at_ms = 7000 + (int64_t)i};

    struct token_key *key = token_key_new(SLICE("secret"));
    struct pseudonyms *pseudonyms = pseudonyms_new(key);
    const struct sighting *shown =
        pseudonyms_apply(pseudonyms, SLICE("rider"), 0, cars, ARRAY_LEN(cars));
    for (size_t i = 0; i < ARRAY_LEN(cars); i++) {
        assert_true(shown[i].distance_m == cars[i].distance_m);
        assert_int_equal(shown[i].at_ms, 7000);
        assert_true(i % 10 == 0 || slice_compare(shown[i - 1].driver, shown[i].driver) < 0);
    }
    pseudonyms_free(pseudonyms);
    token_key_free(key);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_holds_for_one_secret_rider_minute_and_driver),
        cmocka_unit_test(ties_go_by_the_new_names_and_times_are_whole_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
