/* Tokens. Nothing is parsed before a signature holds, so the input is also signed: as it is, and as
 * a line of header and then claims, encoded. */
#include <openssl/evp.h>

#include "api/token.h"
#include "fuzz.h"

static struct token_key *key;

static bool is_read(struct slice token, struct identity *out)
{
    struct arena arena = {0};
    struct diag diag;
    char *copy = exact_copy(token);
    enum err err = token_read((struct slice){copy, token.len}, &key, 1, &arena, out, &diag);
    ASSERT(err == OK || err == ERR_UNAUTHENTICATED);
    free(copy);
    arena_fini(&arena);
    return err == OK;
}

static void put_base64url(struct buf *out, struct slice bytes)
{
    char *text = buf_reserve(out, bytes.len * 2 + 4);
    EVP_EncodeBlock((uint8_t *)text, (const uint8_t *)bytes.data, (int)bytes.len);
    for (; *text != '\0' && *text != '='; text++)
        if (*text == '+' || *text == '/')
            *text = *text == '+' ? '-' : '_';
    buf_commit(out, text);
}

static void check_round_trip(const struct identity *who)
{
    struct identity again;
    struct buf token = {0};
    token_put(&token, key, who);
    ASSERT(is_read(buf_slice(&token), &again) && again.role == who->role);
    ASSERT(slice_eq(identity_subject(&again), identity_subject(who)));
    ASSERT(slice_eq(identity_category(&again), identity_category(who)));
    buf_fini(&token);
}

/* Takes `token`, which lacks its signature. */
static void check_signed(struct buf token)
{
    uint8_t signature[SIGNATURE_BYTES];
    struct identity who;
    token_key_sign(key, buf_slice(&token), signature);
    buf_put_char(&token, '.');
    put_base64url(&token, (struct slice){(const char *)signature, sizeof signature});
    if (is_read(buf_slice(&token), &who)) {
        check_round_trip(&who);
        token.data[(signature[0] << 8 | signature[1]) % token.len] ^= 1 << signature[2] % 8;
        ASSERT(!is_read(buf_slice(&token), &who));
    }
    buf_fini(&token);
}

FUZZ(input)
{
    if (key == NULL)
        key = token_key_new(SLICE("a secret that the fuzzer does not know"));
    struct identity who;
    ASSERT(!is_read(input, &who));

    struct buf as_given = {0}, encoded = {0};
    buf_put(&as_given, input);
    check_signed(as_given);
    put_base64url(&encoded, slice_cut(&input, '\n'));
    buf_put_char(&encoded, '.');
    put_base64url(&encoded, input);
    check_signed(encoded);
}
