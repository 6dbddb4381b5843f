/* Redis, single or Cluster: sends each command to the server that holds its key, and follows MOVED
 * and ASK. Nothing else is retried. */
#pragma once

#include "cluster/redis_link.h"

enum { REDIS_SLOTS = 16384 };

/* The Cluster slot of a key that has `tag` between its braces. */
uint16_t redis_slot_of(struct slice tag);

struct redis_answer {
    const redisReply *reply; /* NULL if the command was lost, or could not be sent. */
    int64_t now_ms;          /* With a reply: the latest that the server's clock can say. */
    void *context;
    uint64_t tag;
};

/* Where a command goes, and who hears of it: exactly once, and perhaps before the call returns. */
struct redis_route {
    uint16_t slot;
    void (*heard)(const struct redis_answer *answer);
    void *context;
    uint64_t tag;
};

struct redis_client;

/* Takes `tls`, which may be NULL. The slices of `url` must outlast the client. */
struct redis_client *redis_client_new(uv_loop_t *loop, struct stream_hub *hub, struct tls *tls,
                                      const struct redis_url *url);

/* What is unanswered is heard of as lost. Not for use from `heard`. */
void redis_client_free(struct redis_client *client);

/* Call it a few times a second. */
void redis_client_tend(struct redis_client *client);

/* `format` is hiredis's: spaces part the arguments, and %b takes a pointer and a length. */
void redis_call(struct redis_client *client, struct redis_route route, const char *format, ...);

/* Arguments in bulk, encoded as they are gathered. Zeroed, there are none. */
struct redis_arguments {
    struct buf bytes;
    size_t count;
};

void redis_arguments_put(struct redis_arguments *arguments, struct slice argument);

/* Sends VERB KEY ARGUMENTS, and empties `arguments`. */
void redis_call_with(struct redis_client *client, struct redis_route route, const char *verb,
                     const char *key, struct redis_arguments *arguments);

/* The clock of the slot's server, or NULL if that is out of reach. */
const struct redis_clock *redis_client_clock(const struct redis_client *client, uint16_t slot);

/* The bytes of unanswered commands, on the server that has the most. */
size_t redis_client_backlog(const struct redis_client *client);

/* When a command was last answered, by system_steady_ms(). */
int64_t redis_client_heard_ms(const struct redis_client *client);

/* Why a server that we need is out of reach, or what one has lately refused; or NULL. */
const char *redis_client_trouble(const struct redis_client *client);
