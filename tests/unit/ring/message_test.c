#include <stdio.h>

#include "base/rng.h"
#include "network.h"
#include "test.h"

static struct slice bytes_of(const struct datagram *datagram)
{
    return (struct slice){datagram->bytes, datagram->len};
}

static struct record random_record(struct rng *rng)
{
    struct record record = {
        .member = {.incarnation = rng_next(rng) >> 2,
                   .life = rng_next(rng),
                   .status = (enum member_status)rng_below(rng, MEMBER_LEFT + 1),
                   .is_damped = rng_below(rng, 2)},
        .gone_ms = (int64_t)(rng_next(rng) >> 2),
        .debt_ms = (int64_t)(rng_next(rng) >> 2),
        .accuser = (uint32_t)rng_next(rng),
    };
    for (size_t i = 1 + rng_below(rng, MEMBER_ADDRESS_SIZE - 1); i-- > 0;)
        record.member.address[i] = (char)('!' + rng_below(rng, '~' - '!' + 1));
    return record;
}

static struct datagram encode(const struct message *message)
{
    struct datagram datagram;
    message_begin(&datagram, &message->header);
    for (size_t i = 0; i < message->count; i++)
        assert_true(message_add(&datagram, &message->records[i]));
    return datagram;
}

/* As full as it can be. */
static struct datagram random_datagram(struct rng *rng, struct message *message)
{
    *message = (struct message){.header = {(enum message_kind)rng_below(rng, MESSAGE_KIND_COUNT),
                                           rng_below(rng, 2), rng_below(rng, 2),
                                           (uint32_t)rng_next(rng), 0, rng_next(rng),
                                           (int64_t)(rng_next(rng) >> 2), "[2001:db8::1]:7000"}};
    struct datagram datagram = encode(message);
    for (struct record next = random_record(rng); message_add(&datagram, &next);
         next = random_record(rng))
        message->records[message->count++] = next;
    return datagram;
}

TEST(a_full_message_fits_the_wire_and_comes_back_the_same)
{
    struct rng rng = {1};
    for (int i = 0; i < 2000; i++) {
        struct message sent, got;
        struct datagram datagram = random_datagram(&rng, &sent);
        assert_true(datagram.len + WIRE_OVERHEAD <= 1280);
        assert_int_equal(message_parse(bytes_of(&datagram), &got, NULL), OK);
        assert_int_equal(got.count, sent.count);
        assert_string_equal(got.records[got.count - 1].member.address,
                            sent.records[sent.count - 1].member.address);
        struct datagram again = encode(&got);
        assert_slice(bytes_of(&again), bytes_of(&datagram));
    }
}

TEST(a_message_that_is_cut_parses_only_between_records)
{
    struct message sent, got;
    struct datagram datagram = random_datagram(&(struct rng){2}, &sent);
    size_t parsed = 0;
    for (size_t len = 0; len <= datagram.len; len++) {
        char *copy = memcpy(mem_alloc(len), datagram.bytes, len); /* For the sanitizer. */
        parsed += message_parse((struct slice){copy, len}, &got, NULL) == OK;
        free(copy);
    }
    assert_int_equal(parsed, sent.count);
}

TEST(fields_out_of_range_are_refused)
{
    const struct message bad[] = {
        {{.kind = MESSAGE_KIND_COUNT}, 1, {{.member.address = "a:1"}}},
        {{.kind = MESSAGE_RELAY}, 1, {{.member.address = "a:1"}}},
        {{.clock_ms = -1}, 1, {{.member.address = "a:1"}}},
        {{.other = "a\n:1"}, 1, {{.member.address = "a:1"}}},
        {.count = 0},
        {.count = 1},
        {.count = 1, .records = {{.member.address = "\xc3\xa9:1"}}},
        {.count = 1, .records = {{.member = {"a:1", .incarnation = UINT64_MAX}}}},
        {.count = 1, .records = {{.member = {"a:1", .status = MEMBER_LEFT}, .gone_ms = -1}}},
        {.count = 1, .records = {{.member.address = "a:1", .debt_ms = INT64_MAX}}},
    };
    struct message got;
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        struct datagram datagram = encode(&bad[i]);
        assert_int_equal(message_parse(bytes_of(&datagram), &got, NULL), ERR_INVALID);
    }
    struct diag diag;
    assert_int_equal(message_parse(SLICE("\x02"), &got, &diag), ERR_INVALID);
    assert_non_null(strstr(diag.text, "version 2"));
}

static struct swim *running_member(struct swim_actions *actions)
{
    struct swim *swim = swim_new(&(struct swim_options){.address = "self:1"});
    swim_step(swim, 0, &(struct swim_input){SWIM_JOIN, .epoch_ms = 1}, actions);
    return swim;
}

TEST(whatever_a_member_is_sent_it_sends_only_what_parses)
{
    struct rng rng = {3};
    struct swim_actions actions = {0};
    struct swim *swim = running_member(&actions);
    for (int64_t now_ms = 0; now_ms < 50000; now_ms += 10) {
        struct message message;
        random_datagram(&rng, &message);
        message.count = 1 + rng_below(&rng, (uint32_t)message.count);
        message.header.clock_ms = now_ms;
        for (size_t i = 0; i < message.count; i++) {
            message.records[i].member.incarnation %= 1 + (uint64_t)now_ms;
            if (strlen(message.records[i].member.address) >= strlen("self:9"))
                snprintf(message.records[i].member.address, MEMBER_ADDRESS_SIZE, "self:%u",
                         rng_below(&rng, 10));
        }
        struct datagram datagram = encode(&message);
        if (rng_below(&rng, 2) == 0)
            datagram.bytes[rng_below(&rng, (uint32_t)datagram.len)] ^= 1 << rng_below(&rng, 6);
        struct swim_input input = {now_ms % SWIM_TICK_MS == 0 ? SWIM_TICK : SWIM_DATAGRAM,
                                   .datagram = bytes_of(&datagram)};
        swim_step(swim, now_ms, &input, &actions);
        for (size_t i = 0; i < actions.sends.len; i++)
            assert_int_equal(message_parse(bytes_of(&actions.sends.items[i]), &message, NULL), OK);
    }
    swim_actions_fini(&actions);
    swim_free(swim);
}

TEST(a_full_roll_makes_room_for_the_live_by_forgetting_the_gone)
{
    struct swim_actions actions = {0};
    struct swim *swim = running_member(&actions);
    for (int i = 0; i < 3 * MEMBERS_MAX; i++) {
        struct message message = {.header.kind = MESSAGE_NEWS, .count = 1};
        message.records[0].member.status = i < MEMBERS_MAX ? MEMBER_LEFT : MEMBER_ALIVE;
        snprintf(message.records[0].member.address, MEMBER_ADDRESS_SIZE, "other:%d", i);
        struct datagram datagram = encode(&message);
        swim_step(swim, 0, &(struct swim_input){SWIM_DATAGRAM, .datagram = bytes_of(&datagram)},
                  &actions);
    }
    const struct member *members;
    assert_int_equal(swim_members(swim, &members), MEMBERS_MAX);
    for (size_t i = 0; i < MEMBERS_MAX; i++) {
        assert_slice(member_status_name(members[i].status), SLICE("alive"));
        assert_true(i == 0 || strcmp(members[i - 1].address, members[i].address) < 0);
    }
    swim_actions_fini(&actions);
    swim_free(swim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_message_fits_the_wire_and_comes_back_the_same),
        cmocka_unit_test(a_message_that_is_cut_parses_only_between_records),
        cmocka_unit_test(fields_out_of_range_are_refused),
        cmocka_unit_test(whatever_a_member_is_sent_it_sends_only_what_parses),
        cmocka_unit_test(a_full_roll_makes_room_for_the_live_by_forgetting_the_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
