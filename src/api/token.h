/* Tokens: JWTs signed with HS256, and who they say a caller is. Nothing here reads a clock. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"
#include "supply/supply.h"
#include "trip/columns.h"

enum {
    TOKEN_MAX = 4096,
    SECRET_MIN = 32,
    SIGNATURE_BYTES = 32,
    SIGNATURE_LEN = 43, /* In base64 without padding. */
};

#define SECRET_ADVICE "`openssl rand -hex 32 >secret` makes one, for --secret-file secret"
#define TOKEN_EXPIRED "the token has expired"

/* Bits, so that a route can name several. */
enum role {
    ROLE_STRANGER = 1 << 0, /* Whoever has shown no token. */
    ROLE_RIDER = 1 << 1,
    ROLE_DRIVER = 1 << 2,
    ROLE_SERVICE = 1 << 3,
};

/* Holds its own text, so it can be copied. */
struct identity {
    int64_t not_before_ms, expires_at_ms;
    enum role role;
    uint8_t subject_len, category_len;
    char subject[PERSON_ID_MAX];
    char category[CATEGORY_MAX]; /* A driver's; empty if the token names none. */
};

static inline struct slice identity_subject(const struct identity *who)
{
    return (struct slice){who->subject, who->subject_len};
}

static inline struct slice identity_category(const struct identity *who)
{
    return (struct slice){who->category, who->category_len};
}

/* Sets all but the times. */
enum err identity_init(struct identity *who, struct slice role, struct slice subject,
                       struct slice category, struct diag *diag);

/* ERR_UNAUTHENTICATED outside the identity's times. */
enum err identity_check_time(const struct identity *who, int64_t now_ms, struct diag *diag);

/* A secret, made ready for HMAC-SHA256. For one thread at a time. */
struct token_key;
struct token_key *token_key_new(struct slice secret);
void token_key_free(struct token_key *key);
void token_key_sign(struct token_key *key, struct slice text, uint8_t out[SIGNATURE_BYTES]);

/* ERR_INVALID for a secret that is too short. `setting` names it. */
enum err token_check_secret(const char *secret, const char *setting, struct diag *diag);

void token_put(struct buf *out, struct token_key *key, const struct identity *who);

/* Reads a token that one of `keys` has signed, whatever the time. No JSON is parsed before the
 * signature has held. Any failure is ERR_UNAUTHENTICATED, and does not quote the token. */
enum err token_read(struct slice token, struct token_key *const *keys, size_t key_count,
                    struct arena *arena, struct identity *out, struct diag *diag);
