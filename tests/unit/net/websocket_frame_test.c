#include "net/websocket_frame.h"

#include "base/rng.h"
#include "rig.h"

enum { MESSAGE_MAX = 70000, FIN = 0x80 };

static void record(struct buf *log, enum websocket_opcode opcode, uint16_t code,
                   struct slice payload)
{
    buf_printf(log, "<%d %d %zu>", (int)opcode, code, payload.len);
    buf_put(log, payload);
}

/* Reads `wire` as it would arrive in random pieces, and logs the events up to the first close. */
static struct buf read_in_pieces(struct slice wire, bool is_masked, struct rng *rng)
{
    struct websocket_reader reader = {.message_max = MESSAGE_MAX, .expects_mask = is_masked};
    struct buf log = {0}, held = {0};
    struct websocket_event event = {0};
    for (size_t at = 0; at < wire.len && event.opcode != WEBSOCKET_CLOSE;) {
        size_t piece = 1 + rng_below(rng, 1U << rng_below(rng, 16));
        piece = MIN(piece, wire.len - at);
        buf_put(&held, (struct slice){wire.data + at, piece});
        at += piece;
        for (size_t taken = 1; taken > 0 && event.opcode != WEBSOCKET_CLOSE;) {
            taken = websocket_read(&reader, held.data, held.len, &event);
            if (event.opcode != WEBSOCKET_CONTINUATION)
                record(&log, event.opcode, event.code, event.payload);
            buf_fini(&event.storage);
            buf_consume(&held, taken);
        }
    }
    buf_fini(&held);
    websocket_reader_fini(&reader);
    return log;
}

/* Cuts `text` at random, even inside a character, and puts pings between the fragments. */
static void put_fragments(struct buf *wire, struct buf *log, struct slice text,
                          const uint32_t *mask, struct rng *rng)
{
    enum websocket_opcode opcode = WEBSOCKET_TEXT;
    struct slice rest = text;
    for (; rng_below(rng, 2) == 0; opcode = WEBSOCKET_CONTINUATION) {
        size_t start = wire->len, len = rng_below(rng, (uint32_t)rest.len + 1);
        websocket_put_frame(wire, opcode, (struct slice){rest.data, len}, mask);
        wire->data[start] = (char)(wire->data[start] & ~FIN);
        rest = (struct slice){rest.data + len, rest.len - len};
        websocket_put_frame(wire, WEBSOCKET_PING, SLICE("hi"), mask);
        record(log, WEBSOCKET_PING, 0, SLICE("hi"));
    }
    websocket_put_frame(wire, opcode, rest, mask);
    record(log, WEBSOCKET_TEXT, 0, text);
}

TEST(messages_survive_any_fragments_and_any_split)
{
    static const size_t lens[] = {3, 4, 125, 126, 127, 65535, 65536, MESSAGE_MAX};
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct rng rng = {seed};
        struct buf wire = {0}, expected = {0}, text = {0};
        uint32_t key = (uint32_t)rng_next(&rng);
        const uint32_t *mask = seed % 2 ? &key : NULL;
        for (int i = 0; i < 4; i++) {
            text.len = 0;
            buf_put(&text, SLICE("€"));
            buf_put(&text, rig_filler(lens[rng_below(&rng, ARRAY_LEN(lens))] - text.len));
            put_fragments(&wire, &expected, buf_slice(&text), mask, &rng);
        }
        websocket_put_close(&wire, 4000, SLICE("bye"), mask);
        record(&expected, WEBSOCKET_CLOSE, 4000, SLICE("bye"));

        struct buf log = read_in_pieces(buf_slice(&wire), mask != NULL, &rng);
        if (!slice_eq(buf_slice(&log), buf_slice(&expected)))
            fail_msg("seed %d", (int)seed);
        buf_fini(&log);
        buf_fini(&wire);
        buf_fini(&expected);
        buf_fini(&text);
    }
}

TEST(damaged_input_reads_the_same_in_any_split)
{
    for (uint64_t seed = 0; seed < 5000; seed++) {
        struct rng rng = {seed};
        struct buf wire = {0}, intact = {0};
        for (int i = 0; i < 3; i++)
            put_fragments(&wire, &intact, SLICE("a€b"), NULL, &rng);
        wire.data[rng_below(&rng, (uint32_t)wire.len)] = (char)rng_next(&rng);

        struct buf one = read_in_pieces(buf_slice(&wire), false, &rng);
        struct buf other = read_in_pieces(buf_slice(&wire), false, &rng);
        if (!slice_eq(buf_slice(&one), buf_slice(&other)))
            fail_msg("seed %d", (int)seed);
        buf_fini(&one);
        buf_fini(&other);
        buf_fini(&wire);
        buf_fini(&intact);
    }
}

TEST(each_fault_has_its_close_code)
{
    const struct {
        struct slice wire, log;
    } cases[] = {
        {SLICE("\xC1\0"), SLICE("<8 1002")},         /* A reserved bit. */
        {SLICE("\x83\0"), SLICE("<8 1002")},         /* An unknown opcode. */
        {SLICE("\x81\x80mask"), SLICE("<8 1002")},   /* Masked by a server. */
        {SLICE("\x80\0"), SLICE("<8 1002")},         /* Nothing to continue. */
        {SLICE("\x01\0\x81\0"), SLICE("<8 1002")},   /* A message inside another. */
        {SLICE("\x09\0"), SLICE("<8 1002")},         /* A ping in fragments. */
        {SLICE("\x89\x7E\0\x7E"), SLICE("<8 1002")}, /* A long ping. */
        {SLICE("\x88\1x"), SLICE("<8 1002")},        /* Half a close code. */
        {SLICE("\x88\2\x03\xED"), SLICE("<8 1002")}, /* 1005 on the wire. */
        {SLICE("\x88\0"), SLICE("<8 1005")},
        {SLICE("\x88\3\x03\xE8\xFF"), SLICE("<8 1007")},
        {SLICE("\x81\1\xFF"), SLICE("<8 1007")},
        {SLICE("\x81\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), SLICE("<8 1009")},
        {SLICE("\x01\1x\x80\x7F\0\0\0\0\0\x01\x11\x70"), SLICE("<8 1009")}, /* 1 + 70,000. */
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct buf log = read_in_pieces(cases[i].wire, false, &(struct rng){i});
        struct slice start = {log.data, MIN(log.len, cases[i].log.len)};
        assert_slice(start, cases[i].log);
        buf_fini(&log);
    }
}

TEST(a_long_reason_is_cut_at_a_character)
{
    struct buf reason = {0}, wire = {0};
    for (int i = 0; i < 100; i++)
        buf_put(&reason, SLICE("é"));
    websocket_put_close(&wire, WEBSOCKET_NORMAL, buf_slice(&reason), NULL);
    assert_int_equal(wire.data[1], 2 + 122);
    buf_fini(&reason);
    buf_fini(&wire);
}

TEST(answers_the_key_of_the_rfc)
{
    assert_false(websocket_key_is_valid(SLICE("short")));
    assert_false(websocket_key_is_valid(SLICE("dGhlIHNhbXBsZSBub25jZQAA")));
    assert_false(websocket_key_is_valid(SLICE("dGhlIHNhbXBsZSBub25j!Q==")));
    assert_true(websocket_key_is_valid(SLICE("dGhlIHNhbXBsZSBub25jZQ==")));

    struct buf accept = {0};
    websocket_put_accept(&accept, SLICE("dGhlIHNhbXBsZSBub25jZQ=="));
    assert_slice(buf_slice(&accept), SLICE("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="));
    buf_fini(&accept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_survive_any_fragments_and_any_split),
        cmocka_unit_test(damaged_input_reads_the_same_in_any_split),
        cmocka_unit_test(each_fault_has_its_close_code),
        cmocka_unit_test(a_long_reason_is_cut_at_a_character),
        cmocka_unit_test(answers_the_key_of_the_rfc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
