/* One Redis server: it is dialled, logged in to and watched, again whenever it is lost. Commands
 * are pipelined. */
#pragma once

#include <hiredis/hiredis.h>

#include "cluster/redis_url.h"
#include "net/stream.h"

/* Times that are kept in Redis go by its clock, so that no node need trust another's. Add either
 * offset to system_steady_ms(): the server's time lies between the two results. */
struct redis_clock {
    int64_t least_offset_ms, most_offset_ms;
};

static inline struct slice redis_text(const redisReply *reply)
{
    return (struct slice){reply->str, reply->len};
}

/* Whether `reply`, which may be NULL, is an error that starts with `code`. */
bool redis_is_error(const redisReply *reply, const char *code);

/* An error's words, without what it quotes of the command, which may be positions. */
struct diag redis_complaint(const redisReply *error);

/* Appends a command, as redisvFormatCommand() makes it. */
void redis_format(struct buf *out, const char *format, va_list values);

/* Embedded in the sender's own record of a command. */
struct redis_call {
    struct list link;
    struct buf bytes;
    bool is_asking; /* Precede it with ASKING. */
};

struct redis_link;

/* What links share. It must last until each has been closed. */
struct redis_dialler {
    uv_loop_t *loop;
    struct stream_hub *hub;
    struct tls *tls;
    struct redis_url url; /* For the login and the database. */
    /* Once for each call. `reply` is NULL if it was lost. It may send, but not close. */
    void (*answered)(struct redis_dialler *dialler, struct redis_link *link,
                     struct redis_call *call, const redisReply *reply);
};

struct redis_link *redis_link_open(struct redis_dialler *dialler,
                                   const struct redis_endpoint *endpoint);

/* Answers the calls that it holds, as lost. Frees itself as the loop runs on. */
void redis_link_close(struct redis_link *link);

/* Redials, times out, and keeps the clock. Call it a few times a second. */
void redis_link_tend(struct redis_link *link);

/* While the link is being set up, the call waits. False if it is down or full. */
bool redis_link_send(struct redis_link *link, struct redis_call *call);

/* Hangs up, to dial afresh. */
void redis_link_drop(struct redis_link *link, const char *trouble);

const struct redis_endpoint *redis_link_endpoint(const struct redis_link *link);

/* NULL unless the link is ready for commands. */
const struct redis_clock *redis_link_clock(const struct redis_link *link);

/* Why it was lost, until it is ready again; else NULL. */
const char *redis_link_trouble(const struct redis_link *link);

/* The bytes of the calls that have not been answered. */
size_t redis_link_backlog(const struct redis_link *link);
