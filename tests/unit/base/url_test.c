#include "base/url.h"

#include "base/rng.h"
#include "test.h"

TEST(decodes_escapes_and_refuses_bad_ones)
{
    struct arena arena = {0};
    struct slice out;
    assert_true(url_decode(SLICE("a%2fb+%C3%A9"), true, &arena, &out));
    assert_slice(out, SLICE("a/b é"));
    assert_true(url_decode(SLICE("a+%00"), false, &arena, &out));
    assert_slice(out, SLICE("a+\0"));

    const char *bad[] = {"%", "a%4", "%4g", "%g4", "%%41"};
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(url_decode(slice_of(bad[i]), true, &arena, &out));
    arena_fini(&arena);
}

TEST(plain_text_is_not_copied)
{
    struct slice text = SLICE("d+1"), out;
    assert_true(url_decode(text, false, NULL, &out));
    assert_ptr_equal(out.data, text.data);
}

TEST(any_bytes_survive_a_round_trip)
{
    struct rng rng = {1};
    struct arena arena = {0};
    for (int round = 0; round < 1000; round++) {
        struct buf text = {0}, encoded = {0};
        for (uint32_t len = rng_below(&rng, 40); len > 0; len--)
            buf_put_char(&text, (char)rng_next(&rng));
        url_encode(&encoded, buf_slice(&text));

        struct slice decoded;
        assert_true(url_decode(buf_slice(&encoded), true, &arena, &decoded));
        assert_slice(decoded, buf_slice(&text));
        buf_fini(&text);
        buf_fini(&encoded);
    }
    arena_fini(&arena);
}

TEST(walks_a_query)
{
    const char *expected[][2] = {{"a", "1"}, {"flag", ""}, {"b", "x=y"}, {"", "2"}};
    struct slice query = SLICE("&a=1&&flag&b=x=y&=2&"), name, value;
    for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
        assert_true(url_query_next(&query, &name, &value));
        assert_slice(name, slice_of(expected[i][0]));
        assert_slice(value, slice_of(expected[i][1]));
    }
    assert_false(url_query_next(&query, &name, &value));
}

TEST(splits_targets)
{
    const char *cases[][3] = {
        {"/a/b?c?d", "/a/b", "c?d"},
        {"http://host:80/a?b", "/a", "b"},
        {"https://host?b/c", "/", "b/c"},
        {"*", "*", ""},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct slice path, query;
        url_split_target(slice_of(cases[i][0]), &path, &query);
        assert_slice(path, slice_of(cases[i][1]));
        assert_slice(query, slice_of(cases[i][2]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_escapes_and_refuses_bad_ones),
        cmocka_unit_test(plain_text_is_not_copied),
        cmocka_unit_test(any_bytes_survive_a_round_trip),
        cmocka_unit_test(walks_a_query),
        cmocka_unit_test(splits_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
