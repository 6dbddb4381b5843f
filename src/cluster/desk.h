/* Where other nodes' questions come in. Loop thread only. */
#pragma once

#include "cluster/frame.h"
#include "net/address.h"
#include "net/stream.h"

/* A value, to keep until it is answered: now or later, exactly once, even after desk_close(). */
struct question {
    struct visitor *visitor;
    struct frame frame;
};

struct desk_options {
    struct stream_hub *hub;
    struct tls *tls;
    /* `body` is borrowed. */
    void (*asked)(void *context, struct question question, struct slice body);
    void *context;
};

/* Binds `*address`, and fills in its port if that was 0. Nobody is let in until desk_listen(). */
struct desk;
enum err desk_open(uv_loop_t *loop, struct sockaddr_storage *address,
                   const struct desk_options *options, struct desk **out, struct diag *diag);
enum err desk_listen(struct desk *desk, struct diag *diag);

/* It frees itself as the loop runs on. */
void desk_close(struct desk *desk);

/* Sends nothing if the asker wants no answer, or has gone. */
void question_answer(struct question question, enum answer_kind kind, struct slice body);
