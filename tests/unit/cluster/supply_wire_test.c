#include "cluster/supply_wire.h"

#include <math.h>

#include "test.h"

static bool survives(struct driver_record record)
{
    struct buf wire = {0};
    wire_put_record(&wire, &record);
    struct slice bytes = buf_slice(&wire);
    bool is_taken = wire_take_record(&bytes, &record);
    buf_fini(&wire);
    return is_taken;
}

#define SURVIVES(...) survives((struct driver_record){.last.driver = SLICE("d1"), __VA_ARGS__})

TEST(a_peers_values_are_checked)
{
    assert_true(SURVIVES(.last.distance_m = SEARCH_RADIUS_MAX_M, .last.bearing_deg = -1));
    assert_false(SURVIVES(.last.distance_m = -8e268));
    assert_false(SURVIVES(.last.distance_m = NAN));
    assert_false(SURVIVES(.last.speed_mps = NAN));
    assert_false(SURVIVES(.last.at_ms = INT64_MIN));
    assert_false(SURVIVES(.last.category = SLICE("\xff")));
    assert_false(SURVIVES(.has_jump = true, .jump.lat_e7 = INT32_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_peers_values_are_checked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
