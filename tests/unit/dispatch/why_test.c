#include "dispatch/why.h"

#include "test.h"

TEST(it_records_the_parts_and_the_two_best_others)
{
    struct why why = {.score = {5000, 300, 1000}, .candidates = 5};
    why_consider(&why, SLICE("slow"), (struct score){9000, 0, 1000});
    why_consider(&why, SLICE("scarce"), (struct score){4000, 8000, 1000});
    why_consider(&why, SLICE("\"next\""), (struct score){6000, 0, 1000});
    why_consider(&why, SLICE("far"), (struct score){90000, 0, 1000});

    struct buf json = {0};
    why_put_json(&json, &why);
    assert_slice(buf_slice(&json),
                 SLICE("{\"eta_ms\":5000,\"scarcity_ms\":300,\"priority_ms\":1000,\"score\":4300,"
                       "\"candidates\":5,\"runners_up\":["
                       "{\"driver_uuid\":\"\\\"next\\\"\",\"eta_ms\":6000,\"score\":5000},"
                       "{\"driver_uuid\":\"slow\",\"eta_ms\":9000,\"score\":8000}]}"));
    buf_fini(&json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_records_the_parts_and_the_two_best_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
