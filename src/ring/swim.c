#include "ring/swim.h"

#include "ring/probe.h"
#include "ring/send.h"
#include "ring/sync.h"
#include "ring/verdict.h"

/* A clock that is ahead by less is not followed, or rounding would ratchet the ring's forward. */
enum { CLOCK_SLACK_MS = 1000 };

void swim_actions_fini(struct swim_actions *actions)
{
    free(actions->sends.items);
}

struct swim *swim_new(const struct swim_options *options)
{
    struct swim *swim = NEW(struct swim);
    swim->store = options->store;
    swim->rng = (struct rng){options->seed};
    swim->due_ms = TIME_NEVER;
    struct record self = {.member.life = rng_next(&swim->rng)};
    memcpy(self.member.address, address_from(options->address).text, MEMBER_ADDRESS_SIZE);
    roll_init(&swim->roll, &self, rng_next(&swim->rng));
    return swim;
}

void swim_free(struct swim *swim)
{
    roll_fini(&swim->roll);
    free(swim->seeds.items);
    free(swim);
}

static void advance_clock(struct swim *swim, int64_t clock_ms)
{
    if (clock_ms - swim->clock_ms > CLOCK_SLACK_MS) {
        swim->clock_offset_ms += clock_ms - swim->clock_ms;
        swim->clock_ms = clock_ms;
    }
}

static void tick(struct swim *swim, int64_t now_ms)
{
    if (now_ms < swim->due_ms)
        return;
    /* Ticks that were missed are not made up, and answers always get a while to be read. */
    swim->due_ms = MAX(swim->due_ms + SWIM_TICK_MS, now_ms + SWIM_TICK_MS / 2);
    swim->ticks++;
    verdict_tick(swim);
    probe_tick(swim);
    sync_tick(swim);
    send_news(swim);
}

static void receive(struct swim *swim, struct slice bytes)
{
    struct message message;
    if (message_parse(bytes, &message, &swim->out->complaint) != OK)
        return;
    const struct header *header = &message.header;
    const char *sender = message.records[0].member.address;
    if (strcmp(sender, own_record(swim)->member.address) == 0)
        return;
    if (header->store != swim->store) {
        sync_refuse(swim, header, sender);
        return;
    }
    /* A stale message is a replay, or from one who has yet to see the ring's clock. It is believed
     * in nothing, but a ping gets its ack, which shows that clock. */
    advance_clock(swim, header->clock_ms);
    bool is_fresh = swim->clock_ms - header->clock_ms <= SWIM_STALE_MS;
    if (is_fresh)
        verdict_hear(swim, &message);
    if (header->kind <= (is_fresh ? MESSAGE_RELAYED : MESSAGE_ACK))
        probe_hear(swim, header, sender);
    if (is_fresh)
        sync_hear(swim, header, sender);
}

static void set_seeds(struct swim *swim, struct texts seeds)
{
    swim->seeds.len = 0;
    for (size_t i = 0; i < MIN(seeds.len, SWIM_SEEDS_MAX); i++)
        *VEC_PUSH(&swim->seeds) = address_from(seeds.items[i]);
}

static void look_into(struct swim *swim, const struct swim_input *input)
{
    const struct peer *peer = roll_find(&swim->roll, input->address);
    if (peer == swim->roll.self)
        return;
    if (input->kind == SWIM_COMPARE)
        sync_pull(swim, address_from(input->address).text);
    else if (peer != NULL)
        probe_start(swim, peer);
}

void swim_step(struct swim *swim, int64_t now_ms, const struct swim_input *input,
               struct swim_actions *out)
{
    out->sends.len = 0;
    out->outcome = SWIM_PENDING;
    out->complaint.text[0] = '\0';
    swim->out = out;
    swim->clock_ms = now_ms + swim->clock_offset_ms;
    bool is_running = swim->due_ms != TIME_NEVER;

    switch (input->kind) {
    case SWIM_TICK:
        tick(swim, now_ms);
        break;
    case SWIM_SEEDS:
        set_seeds(swim, input->seeds);
        break;
    case SWIM_JOIN:
        advance_clock(swim, input->epoch_ms);
        swim->due_ms = now_ms;
        break;
    case SWIM_DATAGRAM:
        if (is_running)
            receive(swim, input->datagram);
        break;
    case SWIM_COMPARE:
    case SWIM_DOUBT:
        if (is_running)
            look_into(swim, input);
        break;
    case SWIM_LEAVE:
        verdict_leave(swim);
        break;
    }
    out->has_changed = swim->roll.has_changed;
    swim->roll.has_changed = false;
}

int64_t swim_due_ms(const struct swim *swim)
{
    return swim->due_ms;
}

size_t swim_members(struct swim *swim, const struct member **out)
{
    return roll_members(&swim->roll, out);
}

uint32_t swim_checksum(const struct swim *swim)
{
    return roll_checksum(&swim->roll);
}
