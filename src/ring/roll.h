/* The members that one member knows of, and which of their records are still news. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/rng.h"
#include "ring/message.h"

/* The accuser, and two who confirm. */
enum { WITNESSES_MAX = 3 };

struct suspicion {
    struct list link;
    unsigned ticks;
    unsigned witness_count;
    uint32_t witnesses[WITNESSES_MAX];
    bool is_condemned; /* Another member has found it faulty. */
};

struct peer {
    struct map_link link;
    struct record record;
    uint32_t place; /* In its group. */
    struct list news;
    unsigned sends; /* Of this news, so far. */
    struct suspicion suspicion;
};

struct group {
    VEC(struct peer *) peers;
};

struct roll {
    struct peer *self; /* In neither group. */
    struct group live; /* Alive or suspect. */
    struct group gone; /* Faulty or left. */
    struct map by_address;
    struct list news, suspects;
    size_t counts[MEMBER_LEFT + 1];
    uint64_t sum;     /* Of the live records' hashes. The gone are forgotten at different times. */
    bool has_changed; /* In more than an incarnation. */
    VEC(struct member) sorted; /* Empty when out of date. */
};

static inline bool record_is_live(const struct record *record)
{
    return record->member.status <= MEMBER_SUSPECT;
}

static inline uint32_t roll_checksum(const struct roll *roll)
{
    return (uint32_t)roll->sum;
}

/* The logarithm of the live members, rounded down: about the rounds that news takes. */
static inline unsigned roll_scale(const struct roll *roll)
{
    return 63 - (unsigned)__builtin_clzll(roll->live.peers.len + 1);
}

void roll_init(struct roll *roll, const struct record *self, uint64_t seed);
void roll_fini(struct roll *roll);

struct peer *roll_find(const struct roll *roll, const char *address);

/* At MEMBERS_MAX it forgets one who is gone. NULL if there is none. */
struct peer *roll_add(struct roll *roll, const struct record *record);

/* Ends any suspicion, and starts a new one if the record says so. */
void roll_set(struct roll *roll, struct peer *peer, const struct record *record);

void roll_forget(struct roll *roll, struct peer *peer);

/* Puts the record first in the queue of news. */
void roll_spread(struct roll *roll, struct peer *peer);

/* Fills the datagram with news, and retires what has been told often enough. */
void roll_add_news(struct roll *roll, struct datagram *datagram);

/* One step of a shuffle: moves a random peer from `place` or later to `place`, and returns it. */
struct peer *group_draw(struct group *group, size_t place, struct rng *rng);

/* In the order of their addresses. Valid until the roll changes. */
size_t roll_members(struct roll *roll, const struct member **out);
