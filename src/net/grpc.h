/* What gRPC adds to HTTP/2 for a unary call: a prefix before the message, and a status. */
#pragma once

#include "base/buf.h"

/* A flag for compression, then the length in four bytes, big end first. */
enum { GRPC_PREFIX_LEN = 5 };

enum grpc_status {
    GRPC_OK = 0,
    GRPC_UNKNOWN = 2,
    GRPC_INVALID_ARGUMENT = 3,
    GRPC_DEADLINE_EXCEEDED = 4,
    GRPC_NOT_FOUND = 5,
    GRPC_PERMISSION_DENIED = 7,
    GRPC_RESOURCE_EXHAUSTED = 8,
    GRPC_FAILED_PRECONDITION = 9,
    GRPC_ABORTED = 10,
    GRPC_OUT_OF_RANGE = 11,
    GRPC_UNIMPLEMENTED = 12,
    GRPC_INTERNAL = 13,
    GRPC_UNAVAILABLE = 14,
    GRPC_UNAUTHENTICATED = 16,
};

enum grpc_framing {
    GRPC_WHOLE,      /* Exactly one plain message. */
    GRPC_PARTIAL,    /* The start of one, or nothing. */
    GRPC_COMPRESSED, /* We speak no compression. */
    GRPC_TOO_LARGE,  /* The prefix announces more than the limit. */
    GRPC_EXCESS,     /* Bytes follow the message. */
};

/* Judges a call's body, or as much as has arrived. On GRPC_WHOLE and GRPC_EXCESS, `*message`
 * points into it. */
enum grpc_framing grpc_unframe(struct slice body, size_t message_max, struct slice *message);

/* Writes the prefix, then `message`. */
void grpc_frame(struct buf *out, struct slice message);

bool grpc_is_content_type(struct slice content_type);

/* Whether the method at `path` answers each of many messages with one of its own. Only reflection
 * does. */
bool grpc_is_dialogue(struct slice path);

/* The code that says what an HTTP error status says. */
enum grpc_status grpc_status_of_http(int status);

/* Writes UTF-8 `text` as the value of grpc-message. url_decode() reads it back. */
void grpc_put_status_message(struct buf *out, struct slice text);
