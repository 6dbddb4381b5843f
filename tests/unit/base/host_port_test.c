#include "base/host_port.h"

#include "test.h"

static void assert_splits(const char *text, int fallback, const char *host, const char *port)
{
    struct host_port parts;
    assert_true(host_port_split(slice_of(text), fallback, &parts));
    assert_string_equal(parts.host, host);
    assert_string_equal(parts.port_text, port);
}

TEST(takes_names_and_addresses)
{
    assert_splits("db:0", PORT_REQUIRED, "db", "0");
    assert_splits("[::1]:65535", PORT_REQUIRED, "::1", "65535");
    assert_splits("db", 3306, "db", "3306");
    assert_splits("[::1]", 3306, "::1", "3306");
}

TEST(refuses_the_rest)
{
    static const char *const texts[] = {"",      ":1",    "[]:1", "[::1",   "[::1]1",
                                        "::1:1", "a:1:2", "a:-1", "a:65536"};
    struct host_port parts;
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        assert_false(host_port_split(slice_of(texts[i]), 80, &parts));
    assert_false(host_port_split(SLICE("db"), PORT_REQUIRED, &parts));

    char name[HOST_SIZE];
    memset(name, 'a', sizeof name);
    assert_false(host_port_split((struct slice){name, sizeof name}, 80, &parts));
    assert_true(host_port_split((struct slice){name, sizeof name - 1}, 80, &parts));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_names_and_addresses),
        cmocka_unit_test(refuses_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
