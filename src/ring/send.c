#include "ring/send.h"

enum { FANOUT = 3 };

struct datagram *send_bare(struct swim *swim, const char *to, enum message_kind kind,
                           uint64_t token, const char *other)
{
    struct header header = {
        .kind = kind,
        .is_joined = swim->joining.is_done,
        .checksum = roll_checksum(&swim->roll),
        .store = swim->store,
        .token = token,
        .clock_ms = swim->clock_ms,
    };
    memcpy(header.other, other, strlen(other) + 1);
    struct datagram *datagram = VEC_PUSH(&swim->out->sends);
    memcpy(datagram->to, to, strlen(to) + 1);
    message_begin(datagram, &header);
    message_add(datagram, own_record(swim));
    return datagram;
}

void send_message(struct swim *swim, const char *to, enum message_kind kind, uint64_t token,
                  const char *other)
{
    struct datagram *datagram = send_bare(swim, to, kind, token, other);
    const struct peer *peer = roll_find(&swim->roll, to);
    if (peer == NULL)
        return;
    message_add(datagram, &peer->record);
    /* News is told only so often, and should not be spent on the dead. */
    if (peer->record.member.status == MEMBER_ALIVE)
        roll_add_news(&swim->roll, datagram);
}

void send_hello(struct swim *swim, const char *to)
{
    send_message(swim, to, MESSAGE_PING, own_record(swim)->member.life, "");
}

void send_news(struct swim *swim)
{
    struct roll *roll = &swim->roll;
    size_t count = roll->live.peers.len;
    if (list_is_empty(&roll->news) || count == 0)
        return;
    /* Neighbours will do, since each member keeps the live in an order of its own. */
    size_t first = rng_below(&swim->rng, (uint32_t)count);
    for (size_t i = 0; i < MIN(count, FANOUT) && !list_is_empty(&roll->news); i++) {
        const struct peer *peer = roll->live.peers.items[(first + i) % count];
        send_message(swim, peer->record.member.address, MESSAGE_NEWS, 0, "");
    }
}
