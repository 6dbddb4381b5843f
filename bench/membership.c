/* Runs the real membership protocol on the tests' fake network, and prints times that are virtual.
 *
 * Usage: bench_membership MEMBERS LOSS_PERCENT QUIET_SECONDS DEATHS
 *
 * All join at once through one seed. The ring is then left alone, and then loses one member at a
 * time, which comes back before the next goes. */
#include <inttypes.h>
#include <stdio.h>

#include "../tests/unit/ring/network.c" /* NOLINT(bugprone-suspicious-include) */

enum { PATIENCE_MS = 120000, DELAY_MS = 5, BETWEEN_DEATHS_MS = 3000 };

struct tally {
    size_t victim;
    bool is_counting;
    uint64_t false_evictions;
};

static void count_evictions(struct network *network, size_t host)
{
    struct tally *tally = network->context;
    const struct member *members;
    size_t count = tally->is_counting ? swim_members(network->hosts[host].swim, &members) : 0;
    for (size_t i = 0; i < count; i++)
        tally->false_evictions += members[i].status == MEMBER_FAULTY &&
                                  network_host_at(members[i].address) != tally->victim;
}

static int64_t settle(struct network *network)
{
    int64_t ms = network_settle(network, PATIENCE_MS);
    if (ms < 0) {
        fprintf(stderr, "the members did not agree within %d s\n", PATIENCE_MS / 1000);
        exit(1);
    }
    return ms;
}

static void leave_alone(struct network *network, uint64_t seconds)
{
    uint64_t datagrams = network->datagrams, bytes = network->bytes;
    network_run(network, (int64_t)seconds * 1000);
    double member_seconds = (double)(network->count * seconds);
    printf("datagrams_per_s %.1f\n", (double)(network->datagrams - datagrams) / member_seconds);
    printf("bytes_per_s %.0f\n", (double)(network->bytes - bytes) / member_seconds);
}

static void kill_one(struct network *network, struct tally *tally)
{
    tally->victim = 1 + rng_below(&network->rng, (uint32_t)network->count - 1);
    network_kill(network, tally->victim);
    printf("death_ms %" PRId64 "\n", settle(network));
    network_start(network, tally->victim);
    settle(network);
    network_run(network, BETWEEN_DEATHS_MS + rng_below(&network->rng, BETWEEN_DEATHS_MS));
}

int main(int argc, char **argv)
{
    enum { MEMBERS, LOSS_PERCENT, QUIET_SECONDS, DEATHS, COUNT };
    uint64_t given[COUNT] = {0};
    bool is_valid = argc == 1 + COUNT;
    for (int i = 0; i < COUNT && is_valid; i++)
        is_valid = slice_to_u64(slice_of(argv[1 + i]), &given[i]);
    if (!is_valid || given[MEMBERS] < 2 || given[MEMBERS] > MEMBERS_MAX) {
        fputs("usage: bench_membership MEMBERS LOSS_PERCENT QUIET_SECONDS DEATHS\n", stderr);
        return 2;
    }

    struct tally tally = {.victim = SIZE_MAX};
    struct network *network = network_new(given[MEMBERS], 1);
    network->loss_percent = (uint32_t)given[LOSS_PERCENT];
    network->delay_ms = DELAY_MS;
    network->changed = count_evictions;
    network->context = &tally;
    network_start_all(network);
    printf("join_ms %" PRId64 "\n", settle(network));
    tally.is_counting = true;
    leave_alone(network, given[QUIET_SECONDS]);
    for (uint64_t i = 0; i < given[DEATHS]; i++)
        kill_one(network, &tally);
    printf("false_evictions %" PRIu64 "\n", tally.false_evictions);
    network_free(network);
    return 0;
}
