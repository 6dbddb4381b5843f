#include "match/hints/history.h"

#include "test.h"

TEST(a_zone_keeps_its_newest_pickups_in_order_and_only_for_an_hour)
{
    enum { ADDED = HISTORY_ZONE_PICKUPS_MAX + 1000 };
    const int64_t start_ms = 1800000000000;
    struct history history;
    history_init(&history, 1);
    for (int32_t i = 0; i < ADDED; i++)
        history_add(&history, start_ms + (int64_t)i * 10, (struct point){i, 1}, SLICE("car"));

    struct zone *zone =
        history_find(&history, history_key(&history, (struct point){0, 1}, SLICE("car")));
    assert_int_equal(zone->count, HISTORY_ZONE_PICKUPS_MAX);
    for (uint32_t i = 0; i < zone->count; i++)
        assert_int_equal(zone_pickup(zone, i)->at.lat_e7, 1000 + i);
    zone_trim(zone, start_ms + (int64_t)(HISTORY_SPAN_S + 99) * 1000);
    assert_int_equal(zone->count, ADDED - 10000);

    history_drop(&history, zone);
    assert_int_equal(history.capacity, 0);
    history_fini(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zone_keeps_its_newest_pickups_in_order_and_only_for_an_hour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
