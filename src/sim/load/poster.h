/* Posts JSON over a few pipelined connections, and repeats each request until it has an answer.
 * So every request must be safe to repeat. */
#pragma once

#include "base/timers.h"
#include "net/client_http.h"
#include "sim/load/run.h"

/* Embedded in its owner, who sets the first three members. It must not move while under way. */
struct post {
    const char *what; /* A literal, under which its errors are tallied. */
    void (*answered)(struct post *post, bool succeeded);
    /* Optional. Asked before another try, if all so far were shed and so have had no effect. If it
     * says yes, the post is answered as failed. */
    bool (*gives_up)(struct post *post);

    struct poster *poster;
    struct http_call call;
    struct http_request request;
    char *request_bytes;
    struct timer retry;
    unsigned tries, tries_shed;
};

/* Counts under `shed` the tries that the server sheds. */
struct poster *poster_new(struct run *run, enum count shed);

/* Drops the posts under way, unanswered. */
void poster_free(struct poster *poster);

/* Copies the target and the body. `idempotency_key` may be empty. */
void poster_send(struct poster *poster, struct post *post, struct slice target,
                 struct slice idempotency_key, struct slice body);

/* Repeats the posts whose time has come. */
void poster_tick(struct poster *poster, int64_t now_us);
