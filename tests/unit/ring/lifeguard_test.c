/* One real member, "d", whose ring is played by the test: "a" and "b" may answer, "c" never does.
 */
#include "ring/swim.h"
#include "test.h"

struct rig {
    struct swim *swim;
    struct swim_actions actions;
    int64_t now_ms;
    bool is_answered;
    unsigned probes;    /* Distinct ones, of "a" and "b". */
    unsigned warnings;  /* Messages that told "c" it is a suspect. */
    uint64_t tokens[2]; /* Of the last probes of "a" and "b". */
};

static void feed(struct rig *rig, struct header header, char sender, const struct record *news)
{
    struct datagram datagram;
    struct swim_actions ignored = {0};
    header.clock_ms = rig->now_ms;
    message_begin(&datagram, &header);
    message_add(&datagram, &(struct record){.member.address = {sender}});
    if (news != NULL)
        message_add(&datagram, news);
    struct swim_input input = {SWIM_DATAGRAM, .datagram = {datagram.bytes, datagram.len}};
    swim_step(rig->swim, rig->now_ms, &input, &ignored);
    swim_actions_fini(&ignored);
}

static void receive(struct rig *rig, const struct datagram *datagram)
{
    struct message message;
    assert_int_equal(message_parse((struct slice){datagram->bytes, datagram->len}, &message, NULL),
                     OK);
    char to = datagram->to[0];
    struct header header = message.header;
    if (to == 'c') {
        rig->warnings += message.records[1].member.status == MEMBER_SUSPECT;
        return;
    }
    if (header.kind == MESSAGE_PING && header.token != message.records[0].member.life) {
        rig->probes += rig->tokens[to - 'a'] != header.token;
        rig->tokens[to - 'a'] = header.token;
    }
    if (rig->is_answered && (header.kind == MESSAGE_PING || header.kind == MESSAGE_RELAY))
        feed(rig,
             (struct header){header.kind == MESSAGE_PING ? MESSAGE_ACK : MESSAGE_RELAYED,
                             .token = header.token},
             to, NULL);
}

static void tick(struct rig *rig)
{
    rig->now_ms += SWIM_TICK_MS;
    swim_step(rig->swim, rig->now_ms, &(struct swim_input){.kind = SWIM_TICK}, &rig->actions);
    for (size_t i = 0; i < rig->actions.sends.len; i++)
        receive(rig, &rig->actions.sends.items[i]);
}

static struct rig rig_with(const char *others)
{
    struct rig rig = {swim_new(&(struct swim_options){.address = "d"}), .is_answered = true};
    swim_step(rig.swim, 0, &(struct swim_input){.kind = SWIM_JOIN}, &rig.actions);
    for (; *others != '\0'; others++)
        feed(&rig, (struct header){.kind = MESSAGE_NEWS}, *others, NULL);
    return rig;
}

static void rig_fini(struct rig *rig)
{
    swim_free(rig->swim);
    swim_actions_fini(&rig->actions);
}

static enum member_status status_of_c(struct rig *rig)
{
    const struct member *members;
    assert_int_equal(swim_members(rig->swim, &members), 4);
    return members[2].status;
}

/* How long "c" is a suspect, if others say `status` of it as soon as we suspect it. */
static int64_t suspicion_ms(enum member_status status, const uint32_t *accusers, size_t count)
{
    struct rig rig = rig_with("abc");
    while (status_of_c(&rig) == MEMBER_ALIVE)
        tick(&rig);
    assert_true(rig.warnings > 0);
    for (size_t i = 0; i < count; i++)
        feed(&rig, (struct header){.kind = MESSAGE_NEWS}, 'a',
             &(struct record){{"c", .status = status}, .accuser = accusers[i]});
    int64_t start_ms = rig.now_ms;
    while (status_of_c(&rig) == MEMBER_SUSPECT)
        tick(&rig);
    rig_fini(&rig);
    return rig.now_ms - start_ms;
}

TEST(each_new_witness_shortens_a_suspicion_but_nothing_skips_it)
{
    assert_int_equal(suspicion_ms(MEMBER_SUSPECT, NULL, 0), 4500);
    assert_int_equal(suspicion_ms(MEMBER_SUSPECT, (uint32_t[]){1, 1, 1}, 3), 3000);
    assert_int_equal(suspicion_ms(MEMBER_SUSPECT, (uint32_t[]){1, 3}, 2), 1500);
    assert_int_equal(suspicion_ms(MEMBER_SUSPECT, (uint32_t[]){1, 3, 5, 7}, 4), 1500);
    assert_int_equal(suspicion_ms(MEMBER_FAULTY, (uint32_t[]){0}, 1), 1500);
}

static unsigned count_probes(struct rig *rig, int ticks)
{
    rig->probes = 0;
    for (int i = 0; i < ticks; i++)
        tick(rig);
    return rig->probes;
}

TEST(a_member_that_hears_nothing_probes_more_slowly_until_it_does)
{
    struct rig rig = rig_with("ab");
    assert_int_equal(count_probes(&rig, 12), 6);
    rig.is_answered = false;
    count_probes(&rig, 6);
    assert_in_range(count_probes(&rig, 12), 1, 3);
    rig.is_answered = true;
    for (const char *other = "ab"; *other != '\0'; other++)
        feed(&rig, (struct header){.kind = MESSAGE_NEWS}, *other,
             &(struct record){.member = {{*other}, .incarnation = 1}});
    count_probes(&rig, 30);
    assert_int_equal(count_probes(&rig, 12), 6);
    rig_fini(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_new_witness_shortens_a_suspicion_but_nothing_skips_it),
        cmocka_unit_test(a_member_that_hears_nothing_probes_more_slowly_until_it_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
