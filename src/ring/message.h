/* What members say to each other, and its bytes.
 *
 * A message is a header, the sender's record, and as many more records as fit. Numbers are
 * little-endian, and an address is its length in one byte, then its text. */
#pragma once

#include "ring/member.h"

/* With the seal and the headers of UDP and IPv6, this is the 1,280 bytes that any path carries. */
enum { MESSAGE_MAX = 1216, MESSAGE_RECORDS_MAX = 32 };

/* What is said of one member. Times are on the ring's clock. */
struct record {
    struct member member;
    int64_t gone_ms;  /* When it was found faulty, or left. */
    int64_t debt_ms;  /* When its evictions will have been forgiven. */
    uint32_t accuser; /* A suspicion's witness, or 0. */
};

enum message_kind {
    MESSAGE_PING,    /* `other`, if any, is who asked the sender to ping. */
    MESSAGE_ACK,     /* `other`, if any, is who to pass it on to. */
    MESSAGE_RELAY,   /* Asks us to ping `other`. */
    MESSAGE_RELAYED, /* We have. */
    MESSAGE_NEWS,
    MESSAGE_PULL,    /* Asks for the whole view. */
    MESSAGE_VIEW,    /* One part of it. The token counts the parts from 0. */
    MESSAGE_REFUSAL, /* The sender is of another store. */
    MESSAGE_KIND_COUNT,
};

struct header {
    enum message_kind kind;
    bool is_joined; /* The sender holds a full view. */
    bool is_last;   /* Of the parts of a view. */
    uint32_t checksum;
    uint64_t store;
    uint64_t token; /* An answer repeats it. */
    int64_t clock_ms;
    char other[MEMBER_ADDRESS_SIZE];
};

struct message {
    struct header header;
    size_t count;
    struct record records[MESSAGE_RECORDS_MAX]; /* The first is the sender's. */
};

struct datagram {
    char to[MEMBER_ADDRESS_SIZE];
    size_t len, records;
    char bytes[MESSAGE_MAX];
};

void message_begin(struct datagram *datagram, const struct header *header);

/* False if it does not fit. */
bool message_add(struct datagram *datagram, const struct record *record);

void message_mark_last(struct datagram *datagram);

enum err message_parse(struct slice bytes, struct message *out, struct diag *diag);
