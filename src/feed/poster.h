/* Signed HTTP POSTs, with libcurl on the event loop. They are signed as the Standard Webhooks
 * specification says, so its libraries can check them. */
#pragma once

#include <uv.h>

#include "base/buf.h"
#include "base/error.h"

struct post {
    const char *url;
    struct slice id; /* The same at every try. It is also the Idempotency-Key. */
    struct slice json;

    /* OK for a 2xx. Otherwise ERR_REFUSED, and `detail` says what happened. */
    void (*done)(void *context, enum err err, const char *detail);
    void *context;
};

/* Never words the URL, which may hold a secret. */
enum err poster_check_url(const char *url, const char *setting, struct diag *diag);

/* The key is the secret's bytes or, after "whsec_", the bytes that its base64 stands for. */
enum err poster_parse_secret(const char *secret, struct buf *key, struct diag *diag);

/* Borrows `key`. */
struct poster *poster_new(uv_loop_t *loop, struct slice key);

/* Copies what it needs. `done` is called later. */
void poster_send(struct poster *poster, const struct post *post);

/* Ends what is under way as ERR_UNAVAILABLE. Free it once the loop has run on. */
void poster_close(struct poster *poster);
void poster_free(struct poster *poster);
