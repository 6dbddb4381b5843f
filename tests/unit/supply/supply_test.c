#include "supply/fleet.h"

#include <malloc.h>

#include "base/rng.h"
#include "supply/state.h"

TEST(a_hold_outlasts_expiry_and_needs_no_ping)
{
    supply_hold(fleet.supply, SLICE("a"));
    assert_false(fleet_find("a"));
    for (int i = 0; i < 2; i++) {
        fleet_wait(200000);
        PING("a", 41, 29);
        assert_int_equal(fleet_search(41, 29, 100, 1), 0);
        assert_true(fleet_find("a") && fleet.found[0].held);
    }
    supply_release(fleet.supply, SLICE("a"), 7);
    supply_release(fleet.supply, SLICE("a"), 0);
    assert_true(fleet_offers("a", 41, 29));
    assert_int_equal(fleet.found[0].note, 7);
}

TEST(only_a_held_drivers_accepted_fixes_are_passed_on)
{
    PING("a", 41, 29);
    supply_hold(fleet.supply, SLICE("a"));
    PING("a", 41.001, 29, .at_ms = START_MS - 1);
    PING("a", 10, 3);
    PING("a", 20, 3, .status = DRIVER_OFFLINE);
    assert_int_equal(fleet.held_moves, 0);
    PING("a", 41.001, 29);
    assert_int_equal(fleet.held_moves, 1);
}

TEST(categories_out_of_use_do_not_count_toward_the_limit)
{
    for (size_t i = 1; i < SUPPLY_CATEGORIES_MAX; i++)
        assert_int_equal(PING(nth_id(i), 41, 29, .category = slice_of(nth_id(i))), OK);
    assert_int_equal(PING("a", 42, 29, .category = SLICE("VAN")), ERR_UNAVAILABLE);
    assert_false(fleet_find("a"));
    PING("d-1", 41, 29, .category = SLICE("d-2"));
    assert_int_equal(PING("a", 42, 29, .category = SLICE("VAN")), OK);
    fleet_wait(TTL_MS + 65000);
    assert_int_equal(supply_census(fleet.supply).categories, 1);
}

TEST(at_the_limit_of_drivers_only_strangers_are_refused)
{
    PING("a", 41, 29);
    fleet.supply->roster.records.count = SUPPLY_DRIVERS_MAX; /* Spares the test 1.5 GB. */
    assert_int_equal(PING("b", 41, 29), ERR_UNAVAILABLE);
    assert_int_equal(PING("a", 41, 29), OK);
}

TEST(a_walk_meets_each_lasting_driver_once_while_others_come_and_go)
{
    enum { LASTING = 40000 }; /* More than one slab holds. */
    static unsigned char times[LASTING];
    for (size_t i = 0; i < LASTING; i++) {
        PING(nth_id(LASTING + i), 42, 29);
        fleet.now_ms += i + 1 == LASTING ? TTL_MS + 60000 : 0;
    }
    for (size_t i = 0; i < LASTING; i++)
        PING(nth_id(i), 41, 29, .at_ms = fleet.now_ms + (int64_t)i, .status = i % 3);

    uint64_t cursor = 0;
    size_t newcomers = 0;
    do {
        size_t count = supply_walk(fleet.supply, fleet.now_ms, &cursor, fleet.found, 999);
        for (size_t i = 0; i < count; i++)
            if (fleet.found[i].at.lat_e7 == 410000000)
                times[fleet.found[i].at_ms - fleet.now_ms]++;
        supply_sweep(fleet.supply, fleet.now_ms);
        for (int i = 0; i < 100; i++)
            PING(nth_id(1000000000000 + newcomers++), 43, 29);
    } while (cursor != 0);
    for (size_t i = 0; i < LASTING; i++)
        assert_int_equal(times[i], 1);
}

TEST(a_made_up_cursor_is_harmless)
{
    PING("a", 41, 29);
    for (int bit = 0; bit < 64; bit++) {
        uint64_t cursor = UINT64_C(1) << bit | 5;
        assert_in_range(supply_walk(fleet.supply, fleet.now_ms, &cursor, fleet.found, 9), 0, 1);
        assert_int_equal(cursor, 0);
    }
}

/* The sanitizers' own count, since they replace malloc(). */
size_t __sanitizer_get_current_allocated_bytes(void) /* NOLINT */ __attribute__((weak));

static size_t bytes_held(void)
{
    if (__sanitizer_get_current_allocated_bytes != NULL)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST(new_ids_in_new_places_leave_nothing_behind)
{
    struct rng rng = {1};
    size_t early_bytes = 0;
    for (size_t round = 1; round <= 100; round++) {
        for (size_t i = 0; i < 10000; i++)
            PING(nth_id(round * 10000 + i), rng_between(&rng, -80, 80),
                 rng_between(&rng, -180, 180));
        fleet_wait(TTL_MS + 2000);
        assert_int_equal(supply_census(fleet.supply).available, 0);
        assert_int_equal(supply_census(fleet.supply).tiles, 0);
        if (round == 10)
            early_bytes = bytes_held();
    }
    assert_in_range(bytes_held(), 1, early_bytes + early_bytes / 10);
    fleet_wait(60000);
    assert_int_equal(supply_census(fleet.supply).remembered, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(a_hold_outlasts_expiry_and_needs_no_ping),
        FLEET_TEST(only_a_held_drivers_accepted_fixes_are_passed_on),
        FLEET_TEST(categories_out_of_use_do_not_count_toward_the_limit),
        FLEET_TEST(at_the_limit_of_drivers_only_strangers_are_refused),
        FLEET_TEST(a_walk_meets_each_lasting_driver_once_while_others_come_and_go),
        FLEET_TEST(a_made_up_cursor_is_harmless),
        FLEET_TEST(new_ids_in_new_places_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
