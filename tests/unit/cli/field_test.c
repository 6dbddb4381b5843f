#include "cli/field.h"

#include "base/rng.h"
#include "cli/terminal.h"
#include "test.h"

static void assert_shown(enum field_kind kind, const char *path, const char *record,
                         const char *expected)
{
    struct buf text = {0};
    field_put(&text, &(struct field){"", kind, path}, slice_of(record));
    assert_slice(buf_slice(&text), slice_of(expected));
    buf_fini(&text);
}

TEST(a_path_takes_the_first_choice_that_has_a_value)
{
    const char *record = "{\"a\":null,\"b\":{\"a\":\"inner\"},\"c\":7}";
    assert_shown(FIELD_TEXT, "a|b.a|c", record, "inner");
    assert_shown(FIELD_TEXT, "c.a|c", record, "7");
    assert_shown(FIELD_TEXT, "a|d", record, "");
}

TEST(a_fare_has_the_decimals_of_its_currency)
{
    assert_shown(FIELD_FARE, "", "{\"currency\":\"USD\",\"total_minor\":1205}", "12.05 USD");
    assert_shown(FIELD_FARE, "", "{\"currency\":\"JPY\",\"total_minor\":1205}", "1205 JPY");
    assert_shown(FIELD_FARE, "", "{\"currency\":\"KWD\",\"total_minor\":1205}", "1.205 KWD");
}

TEST(any_bytes_come_out_as_utf8_without_controls)
{
    struct rng rng = {1};
    struct buf safe = {0};
    for (int round = 0; round < 20000; round++) {
        char bytes[8];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)(rng_below(&rng, 4) == 0 ? 0xC2 : rng_below(&rng, 256));
        safe.len = 0;
        terminal_put_text(&safe, (struct slice){bytes, sizeof bytes});
        assert_true(slice_is_utf8(buf_slice(&safe)));
        const unsigned char *out = (const unsigned char *)safe.data;
        for (size_t i = 0; i < safe.len; i++)
            assert_false(out[i] < ' ' || out[i] == 0x7F || (out[i] == 0xC2 && out[i + 1] < 0xA0));
    }
    buf_fini(&safe);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_takes_the_first_choice_that_has_a_value),
        cmocka_unit_test(a_fare_has_the_decimals_of_its_currency),
        cmocka_unit_test(any_bytes_come_out_as_utf8_without_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
