/* Outgoing messages. */
#pragma once

#include "ring/state.h"

/* Queues a message with only our own record. Valid until the next is queued. `other` may be "". */
struct datagram *send_bare(struct swim *swim, const char *to, enum message_kind kind,
                           uint64_t token, const char *other);

/* Adds what we hold of the recipient, which it may want to refute, and then news. */
void send_message(struct swim *swim, const char *to, enum message_kind kind, uint64_t token,
                  const char *other);

/* A ping that is no probe: it only swaps records and checksums. */
void send_hello(struct swim *swim, const char *to);

/* To a few members, if there is any news. */
void send_news(struct swim *swim);
