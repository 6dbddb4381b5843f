#include "store/body.h"

#include <xxhash.h>

#include "test.h"

struct rig {
    struct body_codec codec;
    struct arena arena;
    struct slice body;
};

static void rig_fini(struct rig *rig)
{
    body_codec_fini(&rig->codec);
    arena_fini(&rig->arena);
}

/* The frame is one reference to the whole dictionary. If this fails, old stores read wrongly. */
TEST(the_dictionary_of_format_1_is_unchanged)
{
    struct rig rig = {0};
    struct slice frame = SLICE("\x28\xB5\x2F\xFD\x60\x71\x03\x45\0\0\0\x01\0\x6E\xD0\xF1\x67\x20");
    assert_true(body_unpack(&rig.codec, frame, &rig.arena, &rig.body));
    assert_int_equal(XXH3_64bits(rig.body.data, rig.body.len), 0x2A9E99B1F1DF88F4);
    frame.len--;
    assert_false(body_unpack(&rig.codec, frame, &rig.arena, &rig.body));
    rig_fini(&rig);
}

TEST(a_status_is_packed_and_noise_is_not)
{
    struct rig rig = {0};
    struct slice status =
        SLICE("{\"state\":\"ACCEPTED\",\"reason\":\"accepted\",\"actor\":\"driver\","
              "\"rider_uuid\":\"ann\",\"driver_uuid\":\"bob\",\"offers\":1,\"claim\":1,"
              "\"at\":1798912344076,\"pickup_at\":1798912368351,\"accepted_at\":1798912344076}");
    struct slice stored = body_pack(&rig.codec, status);
    assert_true(stored.len < status.len / 2);
    assert_true(body_unpack(&rig.codec, stored, &rig.arena, &rig.body));
    assert_slice(rig.body, status);

    struct slice noise =
        SLICE("{\"state\":\"Q4yylot/qW7Twzoqh7INtkGS01a2d787fc9d7f65baa52e0ee1f65395\"}");
    assert_slice(body_pack(&rig.codec, noise), noise);
    rig_fini(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dictionary_of_format_1_is_unchanged),
        cmocka_unit_test(a_status_is_packed_and_noise_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
