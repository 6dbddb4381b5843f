#include "store/mysql/url.h"

#include "store/mysql/mysql.h"
#include "test.h"

TEST(takes_every_part)
{
    struct mysql_url url;
    const char *text = "mysql://a%3Ab:p@s/s:%25@db.example:3307,[::1]:9,[::2],10.0.0.1/my%20db";
    assert_int_equal(mysql_url_parse(text, &url, NULL), OK);
    assert_string_equal(url.user, "a:b");
    assert_string_equal(url.password, "p@s/s:%");
    assert_string_equal(url.database, "my db");

    const struct mysql_host hosts[] = {
        {"db.example", 3307}, {"::1", 9}, {"::2", 3306}, {"10.0.0.1", 3306}};
    assert_int_equal(url.host_count, ARRAY_LEN(hosts));
    for (size_t i = 0; i < ARRAY_LEN(hosts); i++) {
        assert_string_equal(url.hosts[i].name, hosts[i].name);
        assert_int_equal(url.hosts[i].port, hosts[i].port);
    }
}

TEST(refuses_without_quoting)
{
    const char *const texts[] = {
        "u:secret@h/d",
        "mysql://u:secret/d",
        "mysql://:secret@h/d",
        "mysql://u:secret%@h/d",
        "mysql://u:secret%zz@h/d",
        "mysql://u:secret%00@h/d",
        "mysql://u:secret@/d",
        "mysql://u:secret@h,,i/d",
        "mysql://u:secret@h:0/d",
        "mysql://u:secret@h:65536/d",
        "mysql://u:secret@[::1]9/d",
        "mysql://u:secret@h",
        "mysql://u@h/d?password=secret",
        "mysql://u:secret@a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q/d",
    };
    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        struct mysql_url url;
        struct diag diag;
        assert_int_equal(mysql_url_parse(texts[i], &url, &diag), ERR_INVALID);
        assert_null(strstr(diag.text, "secret"));
        assert_null(strstr(mysql_name(texts[i]).text, "secret"));
    }
}

TEST(a_long_name_keeps_its_database)
{
    assert_string_equal(mysql_name("mysql://u:secret@a:1,b:2/d").text, "a:1,b:2/d");
    struct shard_name name = mysql_name("mysql://u@first.cluster-abcdefghijkl.region.example,"
                                        "second.cluster-abcdefghijkl.region.example,"
                                        "third.cluster-abcdefghijkl.region.example/shard7");
    assert_string_equal(strchr(name.text, '/'), "/shard7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_every_part),
        cmocka_unit_test(refuses_without_quoting),
        cmocka_unit_test(a_long_name_keeps_its_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
