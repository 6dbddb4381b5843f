/* Whole rings on a fake network. Every time here is virtual. */
#include "network.h"
#include "test.h"

enum { SEEDS = 40, NOBODY = 9999 };

static struct network *ring_of(size_t count, uint64_t seed)
{
    struct network *network = network_new(count, seed);
    network_start_all(network);
    assert_in_range(network_settle(network, 20000), 0, 20000);
    network_run(network, 2000 + rng_below(&network->rng, 1000));
    return network;
}

static void settle_and_free(struct network *network, int64_t limit_ms)
{
    assert_in_range(network_settle(network, limit_ms), 0, limit_ms);
    network_free(network);
}

static enum member_status status_of(struct network *network, size_t host, size_t other)
{
    const struct member *member = network_member(network, host, other);
    assert_non_null(member);
    return member->status;
}

static size_t sick_host;

static void check_that_the_well_stay(struct network *network, size_t host)
{
    const struct member *members;
    size_t count = swim_members(network->hosts[host].swim, &members);
    for (size_t i = 0; i < count && host != sick_host; i++)
        if (!member_owns_areas(&members[i]) && network_host_at(members[i].address) != sick_host)
            fail_msg("host %zu has evicted %s", host, members[i].address);
}

/* From now on, the test fails if any but `sick` takes areas from any but `sick`. */
static void forbid_evictions(struct network *network, size_t sick)
{
    sick_host = sick;
    network->changed = check_that_the_well_stay;
}

TEST(one_in_three_that_dies_stalls_or_is_cut_off_is_faulty_within_2500_ms)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(3, seed);
        forbid_evictions(network, 2);
        if (seed % 3 == 0)
            network_kill(network, 2);
        else if (seed % 3 == 1)
            network->hosts[2].paused_until = network->now_ms + 10000;
        else
            network->hosts[2].side = 1;
        network_run(network, 2500);
        assert_int_equal(status_of(network, 0, 2), MEMBER_FAULTY);
        assert_int_equal(status_of(network, 1, 2), MEMBER_FAULTY);
        network_run(network, 10000);
        network->hosts[2].side = 0;
        settle_and_free(network, 2000);
    }
}

TEST(a_sole_survivor_waits_for_no_witness)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(2 + seed % 2, seed);
        for (size_t i = 1; i < network->count; i++)
            network_kill(network, i);
        settle_and_free(network, 4000);
    }
}

TEST(a_doubt_starts_the_probe_at_once)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(10, seed);
        network_kill(network, 5);
        for (int i = 0; i < 100; i++)
            network_tell(network, 0,
                         (struct swim_input){SWIM_DOUBT, .address = network->hosts[5].address});
        assert_int_equal(network->actions.sends.len, 0);
        network_run(network, 400);
        assert_int_equal(status_of(network, 0, 5), MEMBER_SUSPECT);
        network_free(network);
    }
}

TEST(members_that_keep_stalling_for_over_a_second_are_not_evicted)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(3, seed);
        forbid_evictions(network, NOBODY);
        for (int i = 0; i < 600; i++) {
            struct host *host = &network->hosts[rng_below(&network->rng, 3)];
            if (host->paused_until + 20 < network->now_ms)
                host->paused_until = network->now_ms + rng_below(&network->rng, 1500);
            network_run(network, 100);
        }
        settle_and_free(network, 5000);
    }
}

TEST(a_machine_that_freezes_with_all_its_members_evicts_nobody)
{
    struct network *network = ring_of(3, 1);
    forbid_evictions(network, NOBODY);
    for (int i = 0; i < 50; i++) {
        for (size_t host = 0; host < 3; host++)
            network->hosts[host].paused_until = network->now_ms + 20000;
        network_run(network, 20000 + rng_below(&network->rng, 300));
    }
    settle_and_free(network, 1000);
}

TEST(loss_delay_and_copies_evict_nobody)
{
    struct network *network = ring_of(20, 1);
    forbid_evictions(network, NOBODY);
    network->loss_percent = 20;
    network->copy_percent = 10;
    network->delay_ms = 100;
    network_run(network, 300000);
    settle_and_free(network, 10000);
}

static bool passes_unless_between_0_and_1(struct network *network, size_t from, size_t to,
                                          const struct datagram *datagram)
{
    (void)network, (void)datagram;
    return from + to != 1;
}

TEST(helpers_get_round_one_broken_link)
{
    struct network *network = ring_of(3, 1);
    uint32_t checksum = swim_checksum(network->hosts[0].swim);
    network->passes = passes_unless_between_0_and_1;
    network_run(network, 60000);
    assert_int_equal(swim_checksum(network->hosts[0].swim), checksum); /* Not even a suspicion. */
    settle_and_free(network, 0);
}

TEST(a_member_that_sends_but_hears_nothing_gets_no_other_evicted)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(3 + seed % 5, seed);
        forbid_evictions(network, 1);
        network->loss_percent = seed % 2 * 5;
        network->hosts[1].is_deaf = true;
        network_run(network, 60000);
        assert_int_equal(status_of(network, 0, 1), MEMBER_FAULTY);
        network->hosts[1].is_deaf = false;
        settle_and_free(network, 5000);
    }
}

static size_t count_datagrams(struct network *network, int64_t ms)
{
    uint64_t before = network->datagrams;
    network_run(network, ms);
    return network->datagrams - before;
}

TEST(a_quiet_member_sends_ten_datagrams_a_second_whatever_the_size_of_the_ring)
{
    for (size_t count = 3; count <= 81; count *= 3) {
        struct network *network = ring_of(count, 1);
        assert_in_range(count_datagrams(network, 10000) / count, 99, 101);
        network_free(network);
    }
}

static struct datagram recording;

static bool record_verdict_on_2(struct network *network, size_t from, size_t to,
                                const struct datagram *datagram)
{
    (void)network, (void)from, (void)to;
    struct message message;
    assert_int_equal(message_parse((struct slice){datagram->bytes, datagram->len}, &message, NULL),
                     OK);
    for (size_t i = 0; i < message.count; i++)
        if (network_host_at(message.records[i].member.address) == 2 &&
            message.records[i].member.status == MEMBER_FAULTY)
            recording = *datagram;
    return true;
}

static void replay(struct network *network)
{
    assert_true(recording.len > 0);
    struct swim_input input = {SWIM_DATAGRAM, .datagram = {recording.bytes, recording.len}};
    for (size_t host = 0; host < network->count; host++)
        if (network->hosts[host].swim != NULL)
            network_tell(network, host, input);
}

TEST(an_old_verdict_does_not_keep_a_restarted_member_out)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(4, seed);
        network->passes = record_verdict_on_2;
        network_kill(network, 2);
        network_run(network, 4000);
        network->passes = NULL;
        network->hosts[2].skew_ms = seed % 2 == 0 ? 0 : -86400000;
        network_start(network, 2);
        for (int i = 0; i < 20; i++) {
            network_run(network, rng_below(&network->rng, 100));
            replay(network);
        }
        forbid_evictions(network, NOBODY);
        replay(network);
        network_run(network, 10000);
        settle_and_free(network, 0);
    }
}

static bool record_host_2(struct network *network, size_t from, size_t to,
                          const struct datagram *datagram)
{
    (void)network, (void)to;
    if (from == 2)
        recording = *datagram;
    return true;
}

TEST(a_replay_does_not_bring_back_the_forgotten)
{
    struct network *network = ring_of(3, 1);
    network->passes = record_host_2;
    network_run(network, 1000);
    network_kill(network, 2);
    network_run(network, SWIM_REMEMBER_MS);
    assert_int_equal(status_of(network, 0, 2), MEMBER_FAULTY);
    network_run(network, 10000);
    network_start(network, 1);
    replay(network);
    assert_null(network_member(network, 0, 2));
    assert_null(network_member(network, 1, 2));
    settle_and_free(network, 1000);
}

TEST(a_restart_shows_even_if_nobody_saw_the_death)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(3, seed);
        forbid_evictions(network, NOBODY);
        uint64_t life = network_member(network, 1, seed % 2 * 2)->life;
        network_start(network, seed % 2 * 2);
        assert_in_range(network_settle(network, 2000), 0, 2000);
        assert_int_not_equal(network_member(network, 1, seed % 2 * 2)->life, life);
        network_free(network);
    }
}

TEST(a_split_that_outlasts_memory_heals_unaided)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct network *network = ring_of(6, seed);
        /* With the only seed dead, they must find each other. */
        network_kill(network, seed % 2 == 0 ? 0 : 5);
        network->hosts[3].side = network->hosts[4].side = 1;
        network_run(network, SWIM_REMEMBER_MS + 30000);
        assert_null(network_member(network, 1, 3));
        assert_null(network_member(network, 3, 1));
        network->hosts[3].side = network->hosts[4].side = 0;
        settle_and_free(network, 5000);
    }
}

static void check_that_each_half_stays(struct network *network, size_t host)
{
    for (size_t other = host % 2; other < network->count; other += 2)
        assert_true(member_owns_areas(network_member(network, host, other)));
}

TEST(healing_evicts_nobody_on_the_word_of_the_far_side)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(4 + seed % 9, seed);
        network->changed = check_that_each_half_stays;
        for (size_t i = 0; i < network->count; i++)
            network->hosts[i].side = i % 2;
        network_run(network, 1000 + rng_below(&network->rng, 15000));
        for (size_t i = 0; i < network->count; i++)
            network->hosts[i].side = 0;
        settle_and_free(network, 5000);
    }
}

TEST(three_hundred_join_at_once_and_agree_within_5_s_of_a_death)
{
    struct network *network = network_new(300, 1);
    network->loss_percent = 5;
    network_start_all(network);
    assert_in_range(network_settle(network, 20000), 0, 20000);
    forbid_evictions(network, 123);
    network_kill(network, 123);
    settle_and_free(network, 5000);
}

static void check_that_the_view_is_full(struct network *network, size_t host)
{
    const struct member *members;
    if (host == network->count - 1 && network->hosts[host].outcome == SWIM_JOINED)
        assert_int_equal(swim_members(network->hosts[host].swim, &members), network->count);
}

TEST(a_member_has_joined_only_when_it_holds_every_part_of_the_view)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct network *network = network_new(60, seed);
        for (size_t i = 0; i < 59; i++)
            network_start(network, i);
        assert_in_range(network_settle(network, 10000), 0, 10000);
        network->loss_percent = 20;
        network->changed = check_that_the_view_is_full;
        network_start(network, 59);
        settle_and_free(network, 10000);
    }
}

TEST(with_no_answer_a_member_starts_alone_and_keeps_trying)
{
    struct network *network = network_new(2, 1);
    network_start(network, 1);
    network_run(network, 900);
    assert_int_equal(network->hosts[1].outcome, SWIM_PENDING);
    network_run(network, 300);
    assert_int_equal(network->hosts[1].outcome, SWIM_ALONE);
    network_run(network, 2 * SWIM_REMEMBER_MS);
    network_start(network, 0);
    settle_and_free(network, 2000);
}

TEST(a_member_of_another_store_is_refused_and_is_no_bar_to_others)
{
    struct network *network = network_new(4, 1);
    network->hosts[1].store = network->hosts[3].store = 7;
    network_start(network, 0);
    network_run(network, 2000);
    network_start(network, 3);
    network_run(network, 2000);
    assert_int_equal(network->hosts[3].outcome, SWIM_REFUSED);
    assert_null(network_member(network, 0, 3));

    network->seed_count = 0;
    network_start(network, 1);
    network_run(network, 2000);
    network->seed_count = 2;
    network_start(network, 2);
    network_run(network, 2000);
    assert_int_equal(network->hosts[2].outcome, SWIM_JOINED);
    assert_null(network_member(network, 2, 1));
    network_free(network);
}

TEST(wall_clocks_may_be_years_apart)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = network_new(5, seed);
        forbid_evictions(network, NOBODY);
        for (size_t i = 0; i < 5; i++) {
            network->hosts[i].skew_ms = (int64_t)rng_between(&network->rng, -1e11, 1e11);
            network_start(network, i);
            assert_in_range(network_settle(network, 2000), 0, 2000);
        }
        network_run(network, 10000);
        settle_and_free(network, 0);
    }
}

TEST(a_leave_is_known_at_once_and_a_rolling_restart_damps_nobody)
{
    struct network *network = ring_of(5, 1);
    network->seed_count = 5;
    for (size_t turn = 0; turn < 100; turn++) {
        size_t host = turn % 5;
        forbid_evictions(network, host);
        network_tell(network, host, (struct swim_input){.kind = SWIM_LEAVE});
        network_run(network, network->delay_ms);
        for (size_t i = 0; i < 5; i++)
            assert_int_equal(status_of(network, i, host), MEMBER_LEFT);
        network_run(network, rng_below(&network->rng, 3000));
        assert_int_equal(status_of(network, (host + 1) % 5, host), MEMBER_LEFT);
        network_start(network, host);
        assert_in_range(network_settle(network, 500), 0, 500);
    }
    network_free(network);
}

static void flap(struct network *network, size_t host, uint64_t how)
{
    if (how == 0)
        network_kill(network, host);
    else if (how == 1)
        network->hosts[host].paused_until = network->now_ms + 3000;
    else
        network->hosts[host].side = 1;
    network_run(network, 3000);
    if (how == 0)
        network_start(network, host);
    network->hosts[host].side = 0;
    network_run(network, 2000);
    assert_in_range(network_settle(network, 3000), 0, 3000);
}

static void assert_damped(struct network *network, size_t host, bool is_damped)
{
    for (size_t i = 0; i < network->count; i++)
        if (network->hosts[i].swim != NULL)
            assert_int_equal(network_member(network, i, host)->is_damped, is_damped);
}

TEST(all_agree_that_a_member_which_flaps_is_damped_until_it_is_steady)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct network *network = ring_of(3, seed);
        forbid_evictions(network, 2);
        for (int i = 0; i < 5; i++)
            flap(network, 2, seed % 3);
        assert_damped(network, 2, false);
        for (int i = 0; i < 5; i++)
            flap(network, 2, seed % 3);
        network_run(network, 25000);
        assert_damped(network, 2, true);
        network_run(network, 70000);
        assert_damped(network, 2, false);
        settle_and_free(network, 0);
    }
}

TEST(damping_never_leaves_the_ring_short_of_owners)
{
    struct network *network = ring_of(3, 1);
    for (int i = 0; i < 10; i++)
        flap(network, 2, 0);
    assert_damped(network, 2, true);
    network_kill(network, 1);
    network_run(network, 3000);
    assert_damped(network, 2, false);
    settle_and_free(network, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_in_three_that_dies_stalls_or_is_cut_off_is_faulty_within_2500_ms),
        cmocka_unit_test(a_sole_survivor_waits_for_no_witness),
        cmocka_unit_test(a_doubt_starts_the_probe_at_once),
        cmocka_unit_test(members_that_keep_stalling_for_over_a_second_are_not_evicted),
        cmocka_unit_test(a_machine_that_freezes_with_all_its_members_evicts_nobody),
        cmocka_unit_test(loss_delay_and_copies_evict_nobody),
        cmocka_unit_test(helpers_get_round_one_broken_link),
        cmocka_unit_test(a_member_that_sends_but_hears_nothing_gets_no_other_evicted),
        cmocka_unit_test(a_quiet_member_sends_ten_datagrams_a_second_whatever_the_size_of_the_ring),
        cmocka_unit_test(an_old_verdict_does_not_keep_a_restarted_member_out),
        cmocka_unit_test(a_replay_does_not_bring_back_the_forgotten),
        cmocka_unit_test(a_restart_shows_even_if_nobody_saw_the_death),
        cmocka_unit_test(a_split_that_outlasts_memory_heals_unaided),
        cmocka_unit_test(healing_evicts_nobody_on_the_word_of_the_far_side),
        cmocka_unit_test(three_hundred_join_at_once_and_agree_within_5_s_of_a_death),
        cmocka_unit_test(a_member_has_joined_only_when_it_holds_every_part_of_the_view),
        cmocka_unit_test(with_no_answer_a_member_starts_alone_and_keeps_trying),
        cmocka_unit_test(a_member_of_another_store_is_refused_and_is_no_bar_to_others),
        cmocka_unit_test(wall_clocks_may_be_years_apart),
        cmocka_unit_test(a_leave_is_known_at_once_and_a_rolling_restart_damps_nobody),
        cmocka_unit_test(all_agree_that_a_member_which_flaps_is_damped_until_it_is_steady),
        cmocka_unit_test(damping_never_leaves_the_ring_short_of_owners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
