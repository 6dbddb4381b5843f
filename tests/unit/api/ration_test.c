#include "api/ration.h"

#include <stdlib.h>

#include "base/rng.h"
#include "test.h"

enum { RATE = 10, CALL_US = 1000000 / RATE, BURST = 40 };

static struct identity user(uint32_t number)
{
    struct identity who = {.role = number % 2 ? ROLE_RIDER : ROLE_DRIVER,
                           .subject_len = sizeof number};
    number /= 2;
    memcpy(who.subject, &number, sizeof number);
    return who;
}

TEST(each_user_has_a_token_bucket)
{
    enum { USERS = 8, FULL_US = BURST * CALL_US };
    struct ration *ration = ration_new(RATE, BURST, 1);
    struct rng rng = {1};
    int64_t owed_us[USERS] = {0};
    int64_t now_us = 0;
    size_t verdicts[2] = {0};
    for (int i = 0; i < 100000; i++) {
        int64_t pause_us = rng_below(&rng, i % 5000 == 0 ? 10 * FULL_US : CALL_US / USERS);
        now_us += pause_us;
        for (size_t each = 0; each < USERS; each++)
            owed_us[each] = MAX(owed_us[each] - pause_us, 0);

        uint32_t number = rng_below(&rng, USERS);
        uint32_t calls = rng_below(&rng, 3);
        struct identity who = user(number);
        int64_t cost_us = (int64_t)calls * CALL_US;
        bool is_charge = rng_below(&rng, 20) == 0;
        bool fits = owed_us[number] + cost_us <= FULL_US;
        if (is_charge)
            ration_charge(ration, &who, calls, now_us);
        else
            assert_int_equal(ration_admit(ration, &who, calls, now_us), fits);
        owed_us[number] += is_charge || fits ? cost_us : 0;
        verdicts[fits]++;
    }
    assert_true(verdicts[false] > 1000 && verdicts[true] > 1000);
    free(ration);
}

TEST(a_crowd_is_let_in_and_does_not_free_one_who_is_past_the_rate)
{
    struct ration *ration = ration_new(RATE, BURST, 1);
    struct identity greedy = user(0);
    assert_true(ration_admit(ration, &greedy, BURST, 0));
    for (uint32_t number = 1; number < 1000000; number++) {
        struct identity who = user(number);
        assert_true(ration_admit(ration, &who, 1, 0));
    }
    assert_false(ration_admit(ration, &greedy, 1, 0));
    free(ration);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_user_has_a_token_bucket),
        cmocka_unit_test(a_crowd_is_let_in_and_does_not_free_one_who_is_past_the_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
