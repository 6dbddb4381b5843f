#include "net/address.h"

#include "rig.h"

TEST(parses_formats_and_knows_loopback)
{
    const struct {
        const char *text;
        bool is_loopback;
    } cases[] = {
        {"127.0.0.1:8080", true},        {"127.9.9.9:0", true},    {"[::1]:65535", true},
        {"[::ffff:127.0.0.1]:1", true},  {"0.0.0.0:80", false},    {"[::]:80", false},
        {"[::ffff:192.0.2.1]:1", false}, {"192.0.2.127:1", false},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct sockaddr_storage address;
        char text[ADDRESS_TEXT_SIZE];
        assert_int_equal(address_parse(cases[i].text, &address, NULL), OK);
        assert_int_equal(address_is_loopback(&address), cases[i].is_loopback);
        address_format(&address, text);
        assert_string_equal(text, cases[i].text);
    }
}

TEST(says_what_form_it_expects)
{
    const char *bad[] = {"", "8080", ":80", "127.0.0.1:", "127.0.0.1:65536", "::1:80", "[]:80"};
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        struct sockaddr_storage address;
        struct diag diag;
        assert_int_equal(address_parse(bad[i], &address, &diag), ERR_INVALID);
        assert_non_null(strstr(diag.text, "HOST:PORT"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parses_formats_and_knows_loopback),
        cmocka_unit_test(says_what_form_it_expects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
