#include "ring/sync.h"

#include <inttypes.h>

#include "ring/send.h"

enum {
    /* We start alone after the first, or with what we have after the second if anyone answered. */
    JOIN_SILENT_TICKS = 10,
    JOIN_ANSWERED_TICKS = 50,
    JOIN_SEEDS_PER_TICK = 4,

    /* Between our pulls, plus a tick for every so many members. */
    PULL_TICKS = 2,
    PULL_MEMBERS_PER_TICK = 50,
    /* While news is going round, checksums are expected to differ for this many acks. */
    MISMATCHES_MAX = 5,
    /* Past this many in a tick, pulls are ignored, and are made again. */
    PARTS_PER_TICK = 128,

    /* This often, about so many members of the ring each call on those who are missing. */
    HEAL_TICKS = 5,
    HEALERS = 8,
};

void sync_pull(struct swim *swim, const char *address)
{
    if (swim->ticks < swim->pull_tick)
        return;
    swim->pull_tick = swim->ticks + PULL_TICKS + swim->roll.live.peers.len / PULL_MEMBERS_PER_TICK;
    swim->mismatches = 0;
    swim->joining.next_part = 0;
    send_message(swim, address, MESSAGE_PULL, 0, "");
}

static void send_view(struct swim *swim, const char *to)
{
    if (swim->parts_sent >= PARTS_PER_TICK)
        return;
    const struct group *groups[] = {&swim->roll.live, &swim->roll.gone};
    uint64_t parts = 0;
    struct datagram *part = send_bare(swim, to, MESSAGE_VIEW, parts++, "");
    for (size_t group = 0; group < ARRAY_LEN(groups); group++)
        for (size_t i = 0; i < groups[group]->peers.len; i++)
            while (!message_add(part, &groups[group]->peers.items[i]->record))
                part = send_bare(swim, to, MESSAGE_VIEW, parts++, "");
    message_mark_last(part);
    swim->parts_sent += parts;
}

static void end_joining(struct swim *swim, enum swim_outcome outcome)
{
    swim->joining.is_done = true;
    swim->out->outcome = outcome;
}

/* Only a member that has joined can vouch for the whole ring. */
static void hear_while_joining(struct swim *swim, const struct header *header, const char *sender)
{
    struct joining *joining = &swim->joining;
    joining->is_answered = true;
    bool is_next_part = header->kind == MESSAGE_VIEW && header->token == joining->next_part;
    joining->next_part += is_next_part;
    if (header->kind != MESSAGE_VIEW)
        sync_pull(swim, sender);
    else if ((is_next_part && header->is_last) || header->checksum == roll_checksum(&swim->roll))
        end_joining(swim, SWIM_JOINED);
}

void sync_hear(struct swim *swim, const struct header *header, const char *sender)
{
    if (!swim->joining.is_done && header->is_joined)
        hear_while_joining(swim, header, sender);

    bool differs = header->checksum != roll_checksum(&swim->roll);
    if (header->kind == MESSAGE_PULL) {
        send_view(swim, sender);
        if (differs && header->is_joined)
            sync_pull(swim, sender);
    } else if (header->kind == MESSAGE_ACK) {
        swim->mismatches = differs ? swim->mismatches + 1 : 0;
        if (differs && (list_is_empty(&swim->roll.news) || swim->mismatches >= MISMATCHES_MAX))
            sync_pull(swim, sender);
    }
}

void sync_refuse(struct swim *swim, const struct header *header, const char *sender)
{
    diag_set(&swim->out->complaint,
             "the node at %s has another store (%016" PRIx64 "; ours is %016" PRIx64
             "): the nodes of a ring must share their shards",
             sender, header->store, swim->store);
    if (header->kind == MESSAGE_PING && swim->joining.is_done)
        send_bare(swim, sender, MESSAGE_REFUSAL, header->token, "");
    if (header->kind == MESSAGE_REFUSAL && header->token == own_record(swim)->member.life)
        swim->joining.refusal = swim->out->complaint;
}

/* Greets up to `limit` of the addresses that are not of live members. */
static void call_on(struct swim *swim, const struct address *addresses, size_t count, size_t limit)
{
    size_t first = rng_below(&swim->rng, (uint32_t)count);
    for (size_t i = 0; i < count && limit > 0; i++) {
        const char *address = addresses[(first + i) % count].text;
        const struct peer *peer = roll_find(&swim->roll, address);
        if (peer == NULL || (peer != swim->roll.self && !record_is_live(&peer->record))) {
            send_hello(swim, address);
            limit--;
        }
    }
}

/* A refusal waits for the time-out, so that one stray seed cannot keep us from our own ring. */
static void try_joining(struct swim *swim)
{
    const struct joining *joining = &swim->joining;
    if (swim->ticks <= (joining->is_answered ? JOIN_ANSWERED_TICKS : JOIN_SILENT_TICKS)) {
        call_on(swim, swim->seeds.items, swim->seeds.len, JOIN_SEEDS_PER_TICK);
    } else if (swim->roll.live.peers.len > 0) {
        end_joining(swim, SWIM_JOINED);
    } else if (joining->refusal.text[0] == '\0') {
        end_joining(swim, SWIM_ALONE);
    } else {
        end_joining(swim, SWIM_REFUSED);
        swim->out->complaint = joining->refusal;
        swim->due_ms = TIME_NEVER;
    }
}

static void heal(struct swim *swim)
{
    struct roll *roll = &swim->roll;
    if (own_record(swim)->member.status == MEMBER_LEFT ||
        rng_below(&swim->rng, (uint32_t)roll->live.peers.len) >= HEALERS)
        return;
    if (roll->gone.peers.len > 0)
        send_hello(swim, group_draw(&roll->gone, 0, &swim->rng)->record.member.address);
    call_on(swim, swim->seeds.items, swim->seeds.len, 1);
    call_on(swim, swim->lost, MIN(swim->lost_count, LOST_MAX), 1);
}

void sync_tick(struct swim *swim)
{
    swim->parts_sent = 0;
    if (!swim->joining.is_done)
        try_joining(swim);
    else if (swim->ticks % HEAL_TICKS == 0)
        heal(swim);
}
