#include "ring/probe.h"

#include "ring/send.h"
#include "ring/verdict.h"

/* In ticks while we are well. A probe tries again at each step until RETRY_STEPS, so that mere
 * loss hardly ever starts a suspicion, which the whole ring would have to hear of twice. */
enum { INTERVAL_STEPS = 2, RETRY_STEPS = 2, VERDICT_STEPS = 4 };
enum { HELPERS = 3 };

void probe_start(struct swim *swim, const struct peer *peer)
{
    const struct member *member = &peer->record.member;
    if (!record_is_live(&peer->record) || swim->probe_count == PROBES_MAX)
        return;
    for (size_t i = 0; i < swim->probe_count; i++)
        if (strcmp(swim->probes[i].target.text, member->address) == 0)
            return;
    struct probe *probe = &swim->probes[swim->probe_count++];
    *probe = (struct probe){address_from(member->address), rng_next(&swim->rng),
                            member->incarnation, .pace = 1 + swim->health};
    send_message(swim, member->address, MESSAGE_PING, probe->token, "");
}

static void end(struct swim *swim, struct probe *probe)
{
    *probe = swim->probes[--swim->probe_count];
}

static void take_answer(struct swim *swim, const struct header *header)
{
    for (size_t i = 0; i < swim->probe_count; i++) {
        struct probe *probe = &swim->probes[i];
        if (probe->token != header->token)
            continue;
        probe->has_got_help = true;
        if (header->kind == MESSAGE_ACK) {
            swim->health -= swim->health > 0;
            end(swim, probe);
        }
        return;
    }
}

void probe_hear(struct swim *swim, const struct header *header, const char *sender)
{
    if (header->kind == MESSAGE_PING) {
        send_message(swim, sender, MESSAGE_ACK, header->token, header->other);
    } else if (header->kind == MESSAGE_RELAY) {
        send_message(swim, header->other, MESSAGE_PING, header->token, sender);
        send_message(swim, sender, MESSAGE_RELAYED, header->token, "");
    } else if (header->other[0] != '\0') {
        send_message(swim, header->other, MESSAGE_ACK, header->token, "");
    } else {
        take_answer(swim, header);
    }
}

static void retry(struct swim *swim, struct probe *probe)
{
    send_message(swim, probe->target.text, MESSAGE_PING, probe->token, "");
    size_t count = swim->roll.live.peers.len;
    size_t first = rng_below(&swim->rng, (uint32_t)count);
    for (size_t i = 0, asked = 0; i < count && asked < HELPERS; i++) {
        const struct member *helper =
            &swim->roll.live.peers.items[(first + i) % count]->record.member;
        if (helper->status != MEMBER_ALIVE || strcmp(helper->address, probe->target.text) == 0)
            continue;
        send_message(swim, helper->address, MESSAGE_RELAY, probe->token, probe->target.text);
        probe->has_asked_help = true;
        asked++;
    }
}

static void give_up(struct swim *swim, struct probe *probe)
{
    if (probe->has_asked_help && !probe->has_got_help)
        doubt_self(swim);
    struct peer *peer = roll_find(&swim->roll, probe->target.text);
    if (peer != NULL && record_is_live(&peer->record) &&
        peer->record.member.incarnation == probe->incarnation)
        verdict_accuse(swim, peer);
    end(swim, probe);
}

void probe_tick(struct swim *swim)
{
    for (size_t i = swim->probe_count; i-- > 0;) {
        struct probe *probe = &swim->probes[i];
        if (++probe->ticks == VERDICT_STEPS * probe->pace)
            give_up(swim, probe);
        else if (probe->ticks % probe->pace == 0 && probe->ticks <= RETRY_STEPS * probe->pace)
            retry(swim, probe);
    }
    struct group *live = &swim->roll.live;
    if (swim->ticks < swim->probe_tick || live->peers.len == 0)
        return;
    swim->probe_tick = swim->ticks + INTERVAL_STEPS * (1 + swim->health);
    if (swim->probe_place >= live->peers.len)
        swim->probe_place = 0;
    probe_start(swim, group_draw(live, swim->probe_place++, &swim->rng));
}
