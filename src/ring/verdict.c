#include "ring/verdict.h"

#include "ring/send.h"

enum {
    /* A confirmed suspicion lasts this long, plus a tick for each doubling of the ring. */
    SUSPICION_TICKS = 13,
    /* One that nobody confirms lasts this many times as long. */
    UNCONFIRMED_FACTOR = 3,
    /* All who suspect a member ask it directly, so none depends on gossip for its answer. */
    ASK_TICKS = 4,
    FORGET_TICKS = 10,
};

/* Each eviction adds to a debt that time pays off. Those who convict charge it, but only the member
 * itself declares that it is damped, in a new incarnation. So all agree, as on any other record. */
enum {
    EVICTION_COST_MS = 30000,
    DEBT_DAMPS_MS = 150000,
    DEBT_FREES_MS = 120000,
    DEBT_MAX_MS = 210000,
};

/* A total order, so that views converge in whatever order they hear. */
static bool outranks(const struct member *a, const struct member *b)
{
    if (a->incarnation != b->incarnation)
        return a->incarnation > b->incarnation;
    return a->status != b->status ? a->status > b->status : a->life > b->life;
}

static bool is_long_gone(const struct swim *swim, const struct record *record)
{
    return !record_is_live(record) && swim->clock_ms - record->gone_ms > SWIM_REMEMBER_MS;
}

/* Ourselves. */

static bool deserves_damping(const struct swim *swim, const struct record *own)
{
    return own->debt_ms - swim->clock_ms > (own->member.is_damped ? DEBT_FREES_MS : DEBT_DAMPS_MS);
}

static void reincarnate(struct swim *swim, struct record own)
{
    own.member.incarnation++;
    own.member.is_damped = deserves_damping(swim, &own);
    roll_set(&swim->roll, swim->roll.self, &own);
    roll_spread(&swim->roll, swim->roll.self);
    send_news(swim);
}

static void hear_of_self(struct swim *swim, const struct record *heard)
{
    struct record own = *own_record(swim);
    if (!outranks(&heard->member, &own.member) && heard->debt_ms <= own.debt_ms)
        return;
    if (heard->member.life == own.member.life)
        doubt_self(swim);
    own.member.incarnation = MAX(own.member.incarnation, heard->member.incarnation);
    own.debt_ms = MAX(own.debt_ms, heard->debt_ms);
    reincarnate(swim, own);
}

void verdict_leave(struct swim *swim)
{
    struct record own = *own_record(swim);
    own.member.status = MEMBER_LEFT;
    own.gone_ms = swim->clock_ms;
    reincarnate(swim, own);
    for (size_t i = 0; i < swim->roll.live.peers.len; i++)
        send_bare(swim, swim->roll.live.peers.items[i]->record.member.address, MESSAGE_NEWS, 0, "");
}

/* The others. */

/* True if the witness is a new one. */
static bool add_witness(struct peer *peer, uint32_t witness)
{
    struct suspicion *suspicion = &peer->suspicion;
    if (witness == 0 || suspicion->witness_count == WITNESSES_MAX)
        return false;
    for (unsigned i = 0; i < suspicion->witness_count; i++)
        if (suspicion->witnesses[i] == witness)
            return false;
    suspicion->witnesses[suspicion->witness_count++] = peer->record.accuser = witness;
    return true;
}

static void suspect(struct swim *swim, struct peer *peer, struct member member)
{
    member.status = MEMBER_SUSPECT;
    if (outranks(&member, &peer->record.member)) {
        roll_set(&swim->roll, peer, &(struct record){member, .debt_ms = peer->record.debt_ms});
        send_hello(swim, member.address);
    }
}

void verdict_accuse(struct swim *swim, struct peer *peer)
{
    suspect(swim, peer, peer->record.member);
    if (add_witness(peer, (uint32_t)own_record(swim)->member.life | 1))
        roll_spread(&swim->roll, peer);
}

/* Returns the peer if this is news to pass on. */
static struct peer *hear_of_other(struct swim *swim, struct peer *peer, const struct record *heard)
{
    bool is_news = true;
    if (peer == NULL) {
        peer = is_long_gone(swim, heard) ? NULL : roll_add(&swim->roll, heard);
    } else if (outranks(&peer->record.member, &heard->member)) {
        return NULL;
    } else if (heard->member.status == MEMBER_FAULTY && record_is_live(&peer->record)) {
        suspect(swim, peer, heard->member);
        peer->suspicion.is_condemned = true;
        return NULL;
    } else {
        is_news = outranks(&heard->member, &peer->record.member);
        if (is_news)
            roll_set(&swim->roll, peer, heard);
    }
    if (peer != NULL && heard->member.status == MEMBER_SUSPECT)
        is_news |= add_witness(peer, heard->accuser);
    return is_news ? peer : NULL;
}

void verdict_hear(struct swim *swim, const struct message *message)
{
    bool is_trusted = true;
    for (size_t i = 0; i < message->count; i++) {
        const struct record *heard = &message->records[i];
        struct peer *peer = roll_find(&swim->roll, heard->member.address);
        if (peer == swim->roll.self) {
            hear_of_self(swim, heard);
        } else if (is_trusted) {
            struct peer *news = hear_of_other(swim, peer, heard);
            /* Most of a view is old to everyone else, and checksums find whoever lacks the rest. */
            if (news != NULL && message->header.kind != MESSAGE_VIEW)
                roll_spread(&swim->roll, news);
        }
        /* One who has not yet refuted its own eviction may be deaf, and suspect everyone. */
        if (i == 0 && peer != NULL)
            is_trusted = peer->record.member.status != MEMBER_FAULTY;
    }
}

/* Falls in even steps from the longest to the shortest, as the witnesses come who could. */
static unsigned suspicion_ticks(const struct roll *roll, const struct suspicion *suspicion)
{
    unsigned shortest = SUSPICION_TICKS + roll_scale(roll);
    unsigned possible = (unsigned)MIN(roll->counts[MEMBER_ALIVE], WITNESSES_MAX);
    unsigned have = MAX(suspicion->witness_count, 1);
    if (suspicion->is_condemned || have >= possible)
        return shortest;
    return shortest + shortest * (UNCONFIRMED_FACTOR - 1) * (possible - have) / (possible - 1);
}

/* Else one member that keeps losing its network would get all the others damped. */
static bool may_charge(const struct swim *swim)
{
    const size_t *counts = swim->roll.counts;
    return swim->health == 0 &&
           counts[MEMBER_ALIVE] > counts[MEMBER_SUSPECT] + counts[MEMBER_FAULTY];
}

static void convict(struct swim *swim, struct peer *peer)
{
    int64_t now_ms = swim->clock_ms;
    struct record record = {peer->record.member, now_ms, peer->record.debt_ms, 0};
    record.member.status = MEMBER_FAULTY;
    if (may_charge(swim))
        record.debt_ms = MIN(MAX(record.debt_ms, now_ms) + EVICTION_COST_MS, now_ms + DEBT_MAX_MS);
    roll_set(&swim->roll, peer, &record);
    roll_spread(&swim->roll, peer);
    send_hello(swim, record.member.address);
}

static void forget_long_gone(struct swim *swim)
{
    for (size_t i = swim->roll.gone.peers.len; i-- > 0;) {
        struct peer *peer = swim->roll.gone.peers.items[i];
        if (!is_long_gone(swim, &peer->record))
            continue;
        if (peer->record.member.status == MEMBER_FAULTY)
            swim->lost[swim->lost_count++ % LOST_MAX] = address_from(peer->record.member.address);
        roll_forget(&swim->roll, peer);
    }
}

void verdict_tick(struct swim *swim)
{
    LIST_EACH (link, &swim->roll.suspects) {
        struct peer *peer = CONTAINER_OF(link, struct peer, suspicion.link);
        if (++peer->suspicion.ticks >= suspicion_ticks(&swim->roll, &peer->suspicion))
            convict(swim, peer);
        else if (peer->suspicion.ticks % ASK_TICKS == 0)
            send_hello(swim, peer->record.member.address);
    }
    const struct record *own = own_record(swim);
    if (own->member.is_damped && !deserves_damping(swim, own))
        reincarnate(swim, *own);
    if (swim->ticks % FORGET_TICKS == 0)
        forget_long_gone(swim);
}
