/* Each token has one slot where it may be remembered, and only a good one takes it. */
#include "api/keyring.h"

#include <openssl/crypto.h>
#include <xxhash.h>

#include "base/mem.h"

enum { SLOTS = 4096 };

struct slot {
    struct buf token;
    struct identity who;
};

struct keyring {
    struct token_key *keys[2];
    size_t key_count;
    uint64_t seed;
    struct arena arena;
    struct slot slots[SLOTS];
};

struct keyring *keyring_new(const char *secret, const char *old_secret, uint64_t seed)
{
    struct keyring *keyring = NEW(struct keyring);
    keyring->seed = seed;
    keyring->keys[keyring->key_count++] = token_key_new(slice_of(secret));
    if (old_secret != NULL)
        keyring->keys[keyring->key_count++] = token_key_new(slice_of(old_secret));
    return keyring;
}

void keyring_free(struct keyring *keyring)
{
    if (keyring == NULL)
        return;
    for (size_t i = 0; i < keyring->key_count; i++)
        token_key_free(keyring->keys[i]);
    for (size_t i = 0; i < SLOTS; i++)
        buf_fini(&keyring->slots[i].token);
    arena_fini(&keyring->arena);
    free(keyring);
}

struct token_key *keyring_key(const struct keyring *keyring)
{
    return keyring->keys[0];
}

/* Only the signature is secret, so only that is compared in constant time. */
static bool holds(const struct slot *slot, struct slice token)
{
    if (slot->token.len != token.len || token.len < SIGNATURE_LEN)
        return false;
    size_t open_len = token.len - SIGNATURE_LEN;
    return memcmp(slot->token.data, token.data, open_len) == 0 &&
           CRYPTO_memcmp(slot->token.data + open_len, token.data + open_len, SIGNATURE_LEN) == 0;
}

enum err keyring_identify(struct keyring *keyring, struct slice token, int64_t now_ms,
                          const struct identity **out, struct diag *diag)
{
    uint64_t hash = XXH3_64bits_withSeed(token.data, token.len, keyring->seed);
    struct slot *slot = &keyring->slots[hash % SLOTS];
    if (!holds(slot, token)) {
        struct identity who;
        arena_clear(&keyring->arena);
        TRY(token_read(token, keyring->keys, keyring->key_count, &keyring->arena, &who, diag));
        slot->who = who;
        slot->token.len = 0;
        buf_put(&slot->token, token);
    }
    TRY(identity_check_time(&slot->who, now_ms, diag));
    *out = &slot->who;
    return OK;
}
