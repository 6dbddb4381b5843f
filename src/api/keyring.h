/* The live secrets, and a memory of the tokens that they were found to have signed. */
#pragma once

#include "api/token.h"

/* `old_secret` may be NULL. `seed` should be unknown to callers. */
struct keyring *keyring_new(const char *secret, const char *old_secret, uint64_t seed);
void keyring_free(struct keyring *keyring);

/* The key of the current secret. */
struct token_key *keyring_key(const struct keyring *keyring);

/* As token_read(), and checks the time too. `*out` is valid until the next call. */
enum err keyring_identify(struct keyring *keyring, struct slice token, int64_t now_ms,
                          const struct identity **out, struct diag *diag);
