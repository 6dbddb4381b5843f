/* Signed HTTP POSTs, with libcurl on the event loop. They are signed as the Standard Webhooks
 * specification says, so its libraries can check them. */
#pragma once

#include <uv.h>

#include "base/buf.h"
#include "base/error.h"

struct letter {
    const char *url;
    struct slice id; /* The same at every try. It is also the Idempotency-Key. */
    struct slice json;

    /* OK for a 2xx. Otherwise ERR_REFUSED, and `detail` says what happened. */
    void (*done)(void *context, enum err err, const char *detail);
    void *context;
};

/* The key is the secret's bytes or, after "whsec_", the bytes that its base64 stands for. */
enum err courier_parse_secret(const char *secret, struct buf *key, struct diag *diag);

/* Borrows `key`. */
struct courier *courier_new(uv_loop_t *loop, struct slice key);

/* Copies what it needs. `done` is called later. */
void courier_send(struct courier *courier, const struct letter *letter);

/* Ends what is under way as ERR_UNAVAILABLE. Free it once the loop has run on. */
void courier_close(struct courier *courier);
void courier_free(struct courier *courier);
