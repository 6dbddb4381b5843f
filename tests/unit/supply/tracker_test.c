#include "supply/tracker.h"

#include "base/rng.h"
#include "test.h"

enum { DRIVERS = 26, TTL_MS = 10000 };

/* A copy that knows only what glances tell it. */
struct entry {
    struct presence presence;
    struct point at;
    enum driver_status status;
};

static size_t walk(struct tracker *tracker, const struct supply *supply, int64_t now_ms,
                   struct entry *copy)
{
    size_t changes = 0;
    do {
        struct glance glances[7];
        size_t count = tracker_walk(tracker, supply, now_ms, glances, ARRAY_LEN(glances));
        for (const struct glance *glance = glances; glance < glances + count; glance++) {
            struct sighting sighting = tracker_sighting(supply, glance);
            struct entry *entry = &copy[sighting.driver.data[0] - 'a'];
            assert_memory_equal(&glance->was, &entry->presence, sizeof glance->was);
            if (glance->has_changed)
                *entry = (struct entry){glance->is, sighting.at, sighting.status};
            changes += glance->has_changed;
        }
    } while (tracker->cursor != 0);
    return changes;
}

/* Drivers keep to a border of two areas. */
static void act(struct supply *supply, int64_t now_ms, struct rng *rng)
{
    char letter = (char)('a' + rng_next(rng) % DRIVERS);
    struct ping ping = {.driver = {&letter, 1},
                        .lat_deg = 10,
                        .lng_deg = (double)(rng_next(rng) % 100) / 1e5 - 50e-5,
                        .status = (enum driver_status)(rng_next(rng) % (DRIVER_STATUS_KEPT + 1))};
    uint64_t choice = rng_next(rng) % 8;
    if (choice == 0)
        supply_leave(supply, now_ms, ping.driver);
    else if (choice == 1)
        supply_hold(supply, ping.driver);
    else if (choice <= 3)
        supply_release(supply, ping.driver, 0);
    else
        supply_ping(supply, now_ms, &ping, 1, NULL);
}

static void assert_copied(const struct supply *supply, int64_t now_ms, char letter,
                          const struct entry *entry)
{
    struct sighting found;
    if (!supply_find(supply, now_ms, (struct slice){&letter, 1}, &found)) {
        assert_int_equal(entry->presence.standing, STANDING_ABSENT);
        return;
    }
    bool is_available = found.status == DRIVER_AVAILABLE && !found.held;
    assert_int_equal(entry->presence.standing, is_available ? STANDING_AVAILABLE : STANDING_BUSY);
    assert_int_equal(entry->presence.area, area_of(found.at).index);
    assert_int_equal(entry->at.lng_e7, found.at.lng_e7);
    assert_int_equal(entry->status, found.status);
}

TEST(a_copy_made_of_changes_equals_supply)
{
    struct supply *supply = supply_new(&(struct supply_options){TTL_MS, SLICE("car"), 1});
    struct tracker tracker = {0};
    struct entry copy[DRIVERS] = {0};
    struct rng rng = {1};
    int64_t now_ms = 1800000000000;
    for (int round = 0; round < 5000; round++) {
        now_ms += rng_next(&rng) % 2 ? 0 : (int64_t)(rng_next(&rng) % 2000);
        for (uint64_t acts = rng_next(&rng) % 10; acts > 0; acts--)
            act(supply, now_ms, &rng);
        walk(&tracker, supply, now_ms, copy);
        assert_int_equal(walk(&tracker, supply, now_ms, copy), 0);
        for (int i = 0; i < DRIVERS; i++)
            assert_copied(supply, now_ms, (char)('a' + i), &copy[i]);
        supply_sweep(supply, now_ms);
    }
    tracker_fini(&tracker);
    supply_free(supply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_copy_made_of_changes_equals_supply)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
