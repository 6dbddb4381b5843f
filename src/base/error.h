/* One error enum for the whole program, and the message that travels beside it. */
#pragma once

#include "base/macros.h"

enum err {
    OK,
    ERR_INVALID,         /* Malformed or out of range. */
    ERR_UNAUTHENTICATED, /* No token, or a bad one. */
    ERR_FORBIDDEN,       /* Well formed, but not for this caller. */
    ERR_NOT_FOUND,       /* No such thing. */
    ERR_CONFLICT,        /* Wrong state, or a lost race. */
    ERR_GONE,            /* A cursor that no longer holds. */
    ERR_TOO_LARGE,       /* Past a size limit. */
    ERR_KEY_REUSED,      /* An idempotency key came back with another request. */
    ERR_TOO_OFTEN,       /* This caller is past its rate. */
    ERR_UNAVAILABLE,     /* Try again later. A write may or may not have happened. */
    ERR_REFUSED,         /* Another service did not take what we sent. */
    ERR_MOVED,           /* A row has left its shard. Never leaves the store. */
    ERR_CORRUPT,         /* Stored data that we cannot read. */
    ERR_COUNT,
};

/* Says why a call failed, in words fit for the user. Written only on failure. */
struct diag {
    char text[256];
};

/* Words `diag`, unless it is NULL. A long message is cut at a whole character. */
void diag_set(struct diag *diag, const char *format, ...) PRINTF_LIKE(2, 3);

/* Words `diag` and yields `err`. A macro, so that analysers see which error comes out. */
#define FAIL(diag, err, ...) (diag_set(diag, __VA_ARGS__), (err))

/* Returns the error of `call`, if any. For functions that hold nothing to release. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        enum err tried = (call);                                                                   \
        if (tried != OK)                                                                           \
            return tried;                                                                          \
    } while (0)
