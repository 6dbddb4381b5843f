#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json_read.h"
#include "base/json_write.h"
#include "base/rng.h"
#include "test.h"

/* Of every length, and often with zeros at the end. */
static int64_t any_number(struct rng *rng)
{
    int64_t value = (int64_t)(rng_next(rng) >> (1 + rng_below(rng, 63)));
    if (rng_below(rng, 2))
        value -= value % (int64_t)pow(10, rng_below(rng, 12));
    return rng_below(rng, 2) ? value : -value;
}

TEST(numbers_are_written_as_printf_would)
{
    struct rng rng = {1};
    struct buf out = {0};
    for (size_t i = 0; i < 50000; i++) {
        int64_t value = i == 0 ? INT64_MIN : any_number(&rng);
        char expected[64];
        snprintf(expected, sizeof expected, "%" PRId64 " %" PRIx64, value, (uint64_t)value);
        out.len = 0;
        buf_put_int(&out, value);
        buf_put_char(&out, ' ');
        buf_put_hex(&out, (uint64_t)value);
        assert_slice(buf_slice(&out), slice_of(expected));
    }
    buf_fini(&out);
}

TEST(decimals_are_written_without_spare_zeros)
{
    struct rng rng = {4};
    for (size_t i = 0; i < 50000; i++) {
        int64_t value = any_number(&rng);
        unsigned decimals = 1 + rng_below(&rng, DIGITS_PER_WORD);
        long long unit = (long long)pow(10, decimals);
        char expected[64], text[DIGITS_ROOM];
        size_t len =
            (size_t)snprintf(expected, sizeof expected, "%s%lld.%0*lld", value < 0 ? "-" : "",
                             llabs(value) / unit, (int)decimals, llabs(value) % unit);
        while (expected[len - 1] == '0' && expected[len - 2] != '.')
            len--;
        const char *end = digits_put_decimal(text, value, decimals);
        assert_slice(((struct slice){text, (size_t)(end - text)}), ((struct slice){expected, len}));
    }
}

TEST(decimals_are_read_as_strtod_would)
{
    struct rng rng = {2};
    for (size_t i = 0; i < 50000; i++) {
        char text[64];
        double got;
        snprintf(text, sizeof text, "%.*f", (int)rng_below(&rng, 20), rng_between(&rng, -200, 200));
        assert_true(slice_to_double(slice_of(text), &got));
        assert_true(got == strtod(text, NULL));
    }
    const char *bad[] = {"", "-", ".", "1..2", "1,5", "nan", "inf", "1e999", " 1", "0x10", "1-"};
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(slice_to_double(slice_of(bad[i]), &(double){0}));
}

TEST(we_and_yyjson_agree_on_utf8_and_on_escapes)
{
    static const unsigned char bytes[] = {0,    '\n', '"',  '\\', 'a',  0x7F, 0x80, 0x9F,
                                          0xA0, 0xBF, 0xC1, 0xC2, 0xE0, 0xED, 0xF0, 0xF4};
    struct rng rng = {3};
    struct buf out = {0};
    struct arena arena = {0};
    for (size_t i = 0; i < 100000; i++) {
        char data[40];
        struct slice text = {data, rng_below(&rng, i % 2 ? 5 : sizeof data)};
        for (size_t j = 0; j < text.len; j++)
            data[j] =
                (char)(i % 2 || rng_below(&rng, 16) == 0 ? bytes[rng_below(&rng, sizeof bytes)]
                                                         : 'x');
        out.len = 0;
        buf_put_char(&out, '{');
        json_put_string(json_key(&out, "a"), text);
        buf_put_char(&out, '}');

        yyjson_val *object;
        bool is_read = json_parse_object(buf_slice(&out), &arena, &object, NULL) == OK;
        assert_int_equal(slice_is_utf8(text), is_read);
        if (is_read)
            assert_slice(json_slice(yyjson_obj_get(object, "a")), text);
        arena_clear(&arena);
    }
    arena_fini(&arena);
    buf_fini(&out);
}

TEST(a_long_message_is_cut_at_a_whole_character)
{
    struct buf text = {0};
    for (int i = 0; i < 100; i++)
        buf_printf(&text, "€");
    for (int shift = 0; shift < 3; shift++) {
        struct diag diag;
        diag_set(&diag, "%*s%s", shift, "", text.data);
        assert_true(strlen(diag.text) > sizeof diag.text - 6);
        assert_true(slice_is_utf8(slice_of(diag.text)));
    }
    buf_fini(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_as_printf_would),
        cmocka_unit_test(decimals_are_written_without_spare_zeros),
        cmocka_unit_test(decimals_are_read_as_strtod_would),
        cmocka_unit_test(we_and_yyjson_agree_on_utf8_and_on_escapes),
        cmocka_unit_test(a_long_message_is_cut_at_a_whole_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
