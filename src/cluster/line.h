/* A line to another node, for our questions and its answers. Loop thread only.
 *
 * It dials when first used. Once it has broken or gone silent, questions fail at once, until a
 * fresh connection has answered an echo: so a dead node costs its callers one wait, not one each.
 */
#pragma once

#include "cluster/frame.h"
#include "net/stream.h"

struct line_options {
    struct stream_hub *hub;
    struct tls *tls;
    struct sockaddr_storage address;
    void (*broke)(void *context);
    void *context;
};

/* Embedded in its owner until `done` has run, which it does once. `body` is borrowed. */
struct line_call {
    void (*done)(struct line_call *call, enum answer_kind kind, struct slice body);
    uint32_t number;
    struct list link;
};

struct line *line_new(const struct line_options *options);

/* Ends the calls under way as UNREACHED, before it returns. */
void line_free(struct line *line);

/* Dials again if the line is down, so that the next question need not fail to find that out. */
void line_mend(struct line *line);

/* Sends `body`, unless the line is down or too much is unsent. `call` is NULL to want no answer.
 * No callback runs from inside this. */
bool line_send(struct line *line, struct frame frame, struct slice body, struct line_call *call);
