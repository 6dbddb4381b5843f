#include "cluster/redis_url.h"

#include "test.h"

TEST(all_but_the_host_is_optional)
{
    struct arena arena = {0};
    struct redis_url url;
    assert_int_equal(redis_url_parse("redis://cache", &arena, &url, NULL), OK);
    assert_string_equal(url.endpoint.host, "cache");
    assert_int_equal(url.endpoint.port, 6379);
    assert_int_equal(url.user.len + url.password.len + url.database, 0);
    assert_false(url.is_secure);

    assert_int_equal(redis_url_parse("rediss://m%65:p@s:/%25@[::1]:7000/3", &arena, &url, NULL),
                     OK);
    assert_string_equal(url.endpoint.host, "::1");
    assert_int_equal(url.endpoint.port, 7000);
    assert_slice(url.user, SLICE("me"));
    assert_slice(url.password, SLICE("p@s:/%"));
    assert_int_equal(url.database, 3);
    assert_true(url.is_secure);
    arena_fini(&arena);
}

TEST(a_refusal_names_the_fault_and_not_the_password)
{
    static const char *const cases[][2] = {
        {"http://:sesame@cache", "another scheme"},  {"redis://:sesame@", "bad host"},
        {"redis://:sesame@cache:0", "bad host"},     {"redis://:sesame@cache:65536", "bad host"},
        {"redis://:sesame@a,b", "bad host"},         {"redis://me:sesame", "bad host"},
        {"redis://:sesame%@cache", "no escape"},     {"redis://:sesame@cache/x", "database"},
        {"redis://:sesame@cache?a=1", "parameters"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct redis_url url;
        struct diag diag;
        assert_int_equal(redis_url_parse(cases[i][0], &arena, &url, &diag), ERR_INVALID);
        assert_non_null(strstr(diag.text, cases[i][1]));
        assert_null(strstr(diag.text, "sesame"));
    }
    arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_but_the_host_is_optional),
        cmocka_unit_test(a_refusal_names_the_fault_and_not_the_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
