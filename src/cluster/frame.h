/* What a connection between nodes carries, inside TLS: questions one way, answers the other. */
#pragma once

#include "cluster/wire.h"

enum { FRAME_BODY_MAX = 32 << 20 };

/* The kinds of question that the cluster asks for itself. Its user numbers the rest. */
enum { ASK_ECHO, ASK_GOODBYE, ASK_FIRST_FREE };

enum answer_kind { ANSWERED, VIEWS_DIFFER, NOT_UNDERSTOOD, UNREACHED };

struct frame {
    uint32_t len;  /* Of the body, which follows. */
    uint32_t call; /* An answer repeats it. 0 wants none. */
    uint32_t view; /* The asker's view of the owners, or 0 if the other's need not agree. */
    uint32_t kind;
};

static inline void frame_put(struct buf *out, struct frame frame, struct slice body)
{
    frame.len = (uint32_t)body.len;
    WIRE_PUT(out, frame);
    buf_put(out, body);
}

/* The length of the frame that `in` starts with: 0 if it is not whole yet, and SIZE_MAX if it is
 * too long ever to be. */
static inline size_t frame_take(struct slice in, struct frame *frame, struct slice *body)
{
    if (!WIRE_TAKE(&in, frame))
        return 0;
    if (frame->len > FRAME_BODY_MAX)
        return SIZE_MAX;
    return wire_take_bytes(&in, frame->len, body) ? sizeof *frame + frame->len : 0;
}
