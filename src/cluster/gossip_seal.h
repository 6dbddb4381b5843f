/* Encrypts and authenticates datagrams with AES-256-SIV (RFC 5297), under a key drawn from the
 * ring's secret by HKDF.
 *
 * SIV derives its IV from the message, so there is no nonce to repeat, however many nodes share the
 * key and however often they restart. Replays are for ring/swim.h to notice. */
#pragma once

#include <openssl/types.h>

#include "base/slice.h"

enum { SEAL_OVERHEAD = 16, SEAL_KEY_SIZE = 64 };

struct seal {
    EVP_CIPHER_CTX *context;
    unsigned char key[SEAL_KEY_SIZE];
};

void seal_init(struct seal *seal, struct slice secret);
void seal_fini(struct seal *seal);

/* `plain` is not empty. Writes SEAL_OVERHEAD bytes more than it has. */
struct slice seal_wrap(struct seal *seal, struct slice plain, char *room);

/* Writes SEAL_OVERHEAD bytes fewer than `sealed` has. False unless it was sealed with our secret.
 */
bool seal_unwrap(struct seal *seal, struct slice sealed, char *room, struct slice *plain);
