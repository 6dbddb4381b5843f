#include "base/map.h"
#include "base/rng.h"
#include "base/timers.h"
#include "test.h"

enum { ITEMS = 3000, MOVES = 60000 };

struct item {
    struct map_link link;
    struct timer timer;
    uint32_t key;
    bool is_in;
    int64_t due_ms;
};

static struct item items[ITEMS];

static struct slice key_of(const struct map_link *link)
{
    const struct item *item = CONTAINER_OF(link, const struct item, link);
    return (struct slice){(const char *)&item->key, sizeof item->key};
}

TEST(a_map_agrees_with_an_array_while_it_grows)
{
    struct rng rng = {1};
    struct map map;
    map_init(&map, key_of, 7);
    for (uint32_t i = 0; i < ITEMS; i++)
        items[i] = (struct item){.key = i};
    for (size_t i = 0; i < MOVES; i++) {
        struct item *item = &items[rng_below(&rng, ITEMS)];
        assert_ptr_equal(map_find(&map, key_of(&item->link)), item->is_in ? &item->link : NULL);
        (item->is_in ? map_remove : map_insert)(&map, &item->link);
        item->is_in = !item->is_in;
    }
    map_fini(&map, NULL);
}

TEST(timers_come_due_in_order_however_they_were_moved)
{
    struct rng rng = {2};
    struct timers timers = {0};
    for (size_t i = 0; i < ITEMS; i++)
        items[i] = (struct item){.due_ms = TIME_NEVER};
    for (size_t i = 0; i < MOVES; i++) {
        struct item *item = &items[rng_below(&rng, ITEMS)];
        item->due_ms = rng_below(&rng, 4) == 0 ? TIME_NEVER : rng_below(&rng, 1000);
        timers_set(&timers, &item->timer, item->due_ms);
    }
    for (int64_t now_ms = 0; now_ms < 1000; now_ms++) {
        for (struct timer *timer; (timer = timers_pop(&timers, now_ms)) != NULL;) {
            struct item *item = CONTAINER_OF(timer, struct item, timer);
            assert_int_equal(item->due_ms, now_ms);
            item->due_ms = TIME_NEVER;
        }
    }
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(items[i].due_ms, TIME_NEVER);
    timers_fini(&timers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_while_it_grows),
        cmocka_unit_test(timers_come_due_in_order_however_they_were_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
