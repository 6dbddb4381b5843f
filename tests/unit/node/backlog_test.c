#include "node/backlog.h"

#include "base/rng.h"
#include "test.h"

TEST(the_delay_is_that_of_the_oldest_work_left)
{
    enum { LOOKS = 4000 };
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct rng rng = {seed};
        struct backlog backlog = {0};
        static uint64_t entered_by[LOOKS];
        uint64_t entered = 0;
        uint64_t left = 0;
        for (int64_t now = 0, oldest = 0; now < LOOKS; now++) {
            entered_by[now] = entered += rng_below(&rng, 10);
            uint64_t done = rng_below(&rng, now % 200 < 100 ? 4 : 24);
            left = MIN(left + done, entered);
            while (oldest < now && entered_by[oldest] <= left)
                oldest++;
            assert_int_equal(backlog_delay_ms(&backlog, now, entered, left), now - oldest);
        }
    }
}

TEST(a_long_stall_is_measured_in_full_and_then_forgotten)
{
    struct backlog backlog = {0};
    int64_t now = 0;
    for (; now < INT64_C(4) * BACKLOG_MARKS; now++)
        assert_int_equal(backlog_delay_ms(&backlog, now, (uint64_t)now + 1, 0), now);
    assert_int_equal(backlog_delay_ms(&backlog, now, (uint64_t)now, 10), now - 10);
    assert_int_equal(backlog_delay_ms(&backlog, now, (uint64_t)now, (uint64_t)now + 5), 0);
    assert_int_equal(backlog_delay_ms(&backlog, now + 1, (uint64_t)now + 9, (uint64_t)now + 5), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_delay_is_that_of_the_oldest_work_left),
        cmocka_unit_test(a_long_stall_is_measured_in_full_and_then_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
