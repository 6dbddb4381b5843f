#include "cluster/redis_layout.h"

#include "cluster/redis_client.h"
#include "test.h"

static const int64_t now_ms = 1800000000000;

TEST(slots_are_those_that_redis_gives)
{
    assert_int_equal(redis_slot_of(SLICE("123456789")), 0x31c3);
    assert_int_equal(redis_slot_of(SLICE("foo")), 12182);
}

TEST(the_keys_of_an_area_share_a_slot)
{
    struct area area = area_of((struct point){377749290, -1224194180});
    struct redis_key geo = redis_key_of("city", REDIS_GEO, area);
    struct redis_key records = redis_key_of("city", REDIS_RECORDS, area);
    assert_string_equal(geo.text, "city:geo:{9q8y}");
    assert_string_equal(records.text, "city:records:{9q8y}");
    assert_string_equal(redis_key_of("city", REDIS_INDEX, area).text, "city:{areas}");
    assert_int_equal(geo.slot, records.slot);
}

TEST(a_record_reads_back)
{
    struct driver_record record;
    struct sighting sighting = {.category = SLICE("big van"),
                                .at = {-900000000, 1800000000},
                                .at_ms = now_ms - 7,
                                .bearing_deg = 359.99F,
                                .speed_mps = -1,
                                .status = DRIVER_IN_TRANSIT};
    char room[REDIS_RECORD_SIZE];
    struct slice text = redis_record_format(&sighting, now_ms - 2500, room);
    assert_slice(text,
                 SLICE("1799999997500 1799999999993 -900000000 1800000000 2 35999 -1 big van"));
    assert_true(redis_record_parse(SLICE("d"), text, now_ms, &record));
    assert_int_equal(record.age_ms, 2500);
    assert_slice(redis_record_format(&record.last, now_ms - 2500, (char[REDIS_RECORD_SIZE]){0}),
                 text);
}

TEST(garbage_is_no_record)
{
    static const char *const texts[] = {
        "",
        "1800000000000 1 2 3 0 0 0",
        "1800000000000 1 2 3 0 0 0 \xff",
        "1800000000000 1 2 3 0 0 0 a-category-of-thirty-three-bytes!",
        "1800000000000 1 2 3 3 0 0 offline",
        "1800000000000 1 900000001 3 0 0 0 car",
        "1800000000000 1 2 4294967296 0 0 0 car",
        "1800000000000 -9223372036854775808 2 3 0 0 0 car",
        "1800000000000 1 2 3 0 36001 0 car",
        "1800000005000 1 2 3 0 0 0 from the future",
    };
    struct driver_record record;
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        if (redis_record_parse(SLICE("d"), slice_of(texts[i]), now_ms, &record))
            fail_msg("took \"%s\"", texts[i]);
    struct slice good = SLICE("1800000000000 1 2 3 0 0 0 car");
    assert_true(redis_record_parse(SLICE("d"), good, now_ms, &record));
    assert_false(redis_record_parse(SLICE(""), good, now_ms, &record));
    assert_false(redis_record_parse(SLICE("\xff"), good, now_ms, &record));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_are_those_that_redis_gives),
        cmocka_unit_test(the_keys_of_an_area_share_a_slot),
        cmocka_unit_test(a_record_reads_back),
        cmocka_unit_test(garbage_is_no_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
