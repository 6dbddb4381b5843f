#include "net/grpc.h"

#include "rig.h"

TEST(a_message_is_partial_until_its_last_byte)
{
    for (size_t len = 0; len < 600; len += 37) {
        struct buf body = {0};
        struct slice message;
        grpc_frame(&body, rig_filler(len));
        for (size_t cut = 0; cut < body.len; cut++)
            assert_int_equal(grpc_unframe((struct slice){body.data, cut}, len, &message),
                             GRPC_PARTIAL);
        assert_int_equal(grpc_unframe(buf_slice(&body), len, &message), GRPC_WHOLE);
        assert_slice(message, rig_filler(len));
        buf_fini(&body);
    }
}

TEST(names_what_is_wrong_with_a_body)
{
    struct slice message;
    assert_int_equal(grpc_unframe(SLICE("\1\0\0\0\1x"), 9, &message), GRPC_COMPRESSED);
    assert_int_equal(grpc_unframe(SLICE("\0\0\0\0\12"), 9, &message), GRPC_TOO_LARGE);
    assert_int_equal(grpc_unframe(SLICE("\0\377\377\377\377"), 9, &message), GRPC_TOO_LARGE);
    assert_int_equal(grpc_unframe(SLICE("\0\0\0\0\1xy"), 9, &message), GRPC_EXCESS);
}

TEST(knows_its_content_types)
{
    assert_true(grpc_is_content_type(SLICE("application/grpc")));
    assert_true(grpc_is_content_type(SLICE("application/grpc+proto")));
    assert_false(grpc_is_content_type(SLICE("application/grpc-web")));
    assert_false(grpc_is_content_type(SLICE("application/json")));
}

TEST(status_messages_are_printable_ascii)
{
    struct buf out = {0};
    grpc_put_status_message(&out, SLICE(" 5% of\né "));
    assert_slice(buf_slice(&out), SLICE("5%25 of%0A%C3%A9"));
    buf_fini(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_partial_until_its_last_byte),
        cmocka_unit_test(names_what_is_wrong_with_a_body),
        cmocka_unit_test(knows_its_content_types),
        cmocka_unit_test(status_messages_are_printable_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
