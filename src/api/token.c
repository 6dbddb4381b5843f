#include "api/token.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "base/json_read.h"
#include "base/json_write.h"
#include "base/mem.h"

/* Milliseconds, given by mistake, are past this. They would make a token that never ends. */
#define TIME_MAX_SECONDS 1e12

struct token_key {
    EVP_MAC_CTX *hmac;
};

static const struct slice role_names[] = {
    [ROLE_RIDER] = SLICE_INIT("rider"),
    [ROLE_DRIVER] = SLICE_INIT("driver"),
    [ROLE_SERVICE] = SLICE_INIT("service"),
};

enum err identity_init(struct identity *who, struct slice role, struct slice subject,
                       struct slice category, struct diag *diag)
{
    enum role found = ROLE_RIDER;
    while (found <= ROLE_SERVICE && !slice_eq(role, role_names[found]))
        found <<= 1;
    if (found > ROLE_SERVICE)
        return FAIL(diag, ERR_INVALID, "role: expected rider, driver or service");
    if (!slice_is_name(subject, PERSON_ID_MAX))
        return FAIL(diag, ERR_INVALID, "sub: expected UTF-8 text of 1 to %d bytes", PERSON_ID_MAX);
    if (category.len > CATEGORY_MAX || !slice_is_utf8(category))
        return FAIL(diag, ERR_INVALID, "vehicle_category: expected at most %d bytes of UTF-8",
                    CATEGORY_MAX);

    *who = (struct identity){
        .role = found, .subject_len = (uint8_t)subject.len, .category_len = (uint8_t)category.len};
    memcpy(who->subject, subject.data, subject.len);
    if (category.len > 0)
        memcpy(who->category, category.data, category.len);
    return OK;
}

enum err identity_check_time(const struct identity *who, int64_t now_ms, struct diag *diag)
{
    if (now_ms >= who->expires_at_ms)
        return FAIL(diag, ERR_UNAUTHENTICATED, TOKEN_EXPIRED);
    if (now_ms < who->not_before_ms)
        return FAIL(diag, ERR_UNAUTHENTICATED, "the token is not valid yet: nbf is in the future");
    return OK;
}

/* Keys */

struct token_key *token_key_new(struct slice secret)
{
    struct token_key *key = NEW(struct token_key);
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL);
    key->hmac = EVP_MAC_CTX_new(hmac);
    EVP_MAC_free(hmac);
    char digest[] = OSSL_DIGEST_NAME_SHA2_256;
    const OSSL_PARAM params[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0),
                                 OSSL_PARAM_END};
    int ok = EVP_MAC_init(key->hmac, (const uint8_t *)secret.data, secret.len, params);
    ASSERT(ok);
    return key;
}

void token_key_free(struct token_key *key)
{
    EVP_MAC_CTX_free(key->hmac);
    free(key);
}

void token_key_sign(struct token_key *key, struct slice text, uint8_t out[SIGNATURE_BYTES])
{
    bool ok = EVP_MAC_init(key->hmac, NULL, 0, NULL) &&
              EVP_MAC_update(key->hmac, (const uint8_t *)text.data, text.len) &&
              EVP_MAC_final(key->hmac, out, NULL, SIGNATURE_BYTES);
    ASSERT(ok);
}

enum err token_check_secret(const char *secret, const char *setting, struct diag *diag)
{
    if (secret == NULL || strlen(secret) < SECRET_MIN)
        return FAIL(diag, ERR_INVALID, "%s: expected a secret of at least %d bytes; " SECRET_ADVICE,
                    setting, SECRET_MIN);
    return OK;
}

/* Base64 for URLs is OpenSSL's with two other digits and no padding. */

static size_t encoded_room(size_t len)
{
    return (len + 2) / 3 * 4 + 1;
}

static char *encode(char *out, const void *bytes, size_t len)
{
    EVP_EncodeBlock((uint8_t *)out, bytes, (int)len);
    for (; *out != '\0' && *out != '='; out++)
        if (*out == '+' || *out == '/')
            *out = *out == '+' ? '-' : '_';
    return out;
}

/* Empty if `text` is malformed. */
static struct slice decode(struct slice text, struct arena *arena)
{
    size_t padded_len = (text.len + 3) / 4 * 4;
    char *padded = memset(arena_alloc(arena, padded_len + 1), '=', padded_len);
    for (size_t i = 0; i < text.len; i++) {
        padded[i] = text.data[i];
        if (padded[i] == '-' || padded[i] == '_')
            padded[i] = padded[i] == '-' ? '+' : '/';
    }
    char *bytes = arena_alloc(arena, padded_len + 1);
    int len = EVP_DecodeBlock((uint8_t *)bytes, (const uint8_t *)padded, (int)padded_len);
    return (struct slice){bytes, len == (int)(padded_len / 4 * 3) ? text.len * 3 / 4 : 0};
}

static void put_encoded(struct buf *out, struct slice bytes)
{
    buf_commit(out, encode(buf_reserve(out, encoded_room(bytes.len)), bytes.data, bytes.len));
}

/* Writing */

static void put_claims(struct buf *out, const struct identity *who)
{
    buf_put_char(out, '{');
    json_put_string(json_key(out, "sub"), identity_subject(who));
    json_put_string(json_key(out, "role"), role_names[who->role]);
    if (who->category_len > 0)
        json_put_string(json_key(out, "vehicle_category"), identity_category(who));
    if (who->not_before_ms != 0)
        buf_put_int(json_key(out, "nbf"), who->not_before_ms / 1000);
    buf_put_int(json_key(out, "exp"), (who->expires_at_ms + 999) / 1000);
    buf_put_char(out, '}');
}

void token_put(struct buf *out, struct token_key *key, const struct identity *who)
{
    size_t start = out->len;
    struct buf claims = {0};
    put_claims(&claims, who);
    put_encoded(out, SLICE("{\"alg\":\"HS256\",\"typ\":\"JWT\"}"));
    buf_put_char(out, '.');
    put_encoded(out, buf_slice(&claims));
    buf_fini(&claims);

    uint8_t signature[SIGNATURE_BYTES];
    token_key_sign(key, (struct slice){out->data + start, out->len - start}, signature);
    buf_put_char(out, '.');
    put_encoded(out, (struct slice){(const char *)signature, sizeof signature});
}

/* Reading */

/* Compares as text, so that a signature has only one spelling. */
static bool is_signed_by(struct token_key *key, struct slice text, struct slice signature)
{
    uint8_t bytes[SIGNATURE_BYTES];
    char expected[2 * SIGNATURE_BYTES];
    token_key_sign(key, text, bytes);
    encode(expected, bytes, sizeof bytes);
    return signature.len == SIGNATURE_LEN &&
           CRYPTO_memcmp(signature.data, expected, SIGNATURE_LEN) == 0;
}

static enum err read_header(yyjson_val *header, struct diag *diag)
{
    if (!yyjson_equals_str(yyjson_obj_get(header, "alg"), "HS256"))
        return FAIL(diag, ERR_INVALID, "alg: expected HS256");
    if (yyjson_obj_get(header, "crit") != NULL)
        return FAIL(diag, ERR_INVALID, "crit: no extension is understood");
    return OK;
}

/* A token that names its audience is for nobody else, even if they share the secret. */
static bool is_for_us(yyjson_val *audience)
{
    yyjson_arr_iter items = yyjson_arr_iter_with(audience);
    for (yyjson_val *item; (item = yyjson_arr_iter_next(&items)) != NULL;)
        if (yyjson_equals_str(item, "hailer"))
            return true;
    return audience == NULL || yyjson_equals_str(audience, "hailer");
}

static enum err read_time(yyjson_val *value, const char *name, int64_t *out_ms, struct diag *diag)
{
    double seconds = 0;
    if (json_get_double(value, name, 0, TIME_MAX_SECONDS, &seconds, diag) != OK)
        return FAIL(diag, ERR_INVALID, "%s: expected a number of seconds since 1970", name);
    *out_ms = (int64_t)(seconds * 1000);
    return OK;
}

static enum err read_claims(yyjson_val *claims, struct identity *out, struct diag *diag)
{
    struct slice category = {0};
    TRY(json_get_text(yyjson_obj_get(claims, "vehicle_category"), "vehicle_category", 1,
                      CATEGORY_MAX, &category, diag));
    TRY(identity_init(out, json_slice(yyjson_obj_get(claims, "role")),
                      json_slice(yyjson_obj_get(claims, "sub")), category, diag));
    if (!is_for_us(yyjson_obj_get(claims, "aud")))
        return FAIL(diag, ERR_INVALID, "aud: expected hailer, or no such claim");
    if (json_is_absent(yyjson_obj_get(claims, "exp")))
        return FAIL(diag, ERR_INVALID, "exp: required");
    TRY(read_time(yyjson_obj_get(claims, "exp"), "exp", &out->expires_at_ms, diag));
    return read_time(yyjson_obj_get(claims, "nbf"), "nbf", &out->not_before_ms, diag);
}

enum err token_read(struct slice token, struct token_key *const *keys, size_t key_count,
                    struct arena *arena, struct identity *out, struct diag *diag)
{
    struct slice signature = token;
    struct slice header = slice_cut(&signature, '.');
    struct slice claims = slice_cut(&signature, '.');
    if (token.len > TOKEN_MAX || signature.data == NULL)
        return FAIL(diag, ERR_UNAUTHENTICATED, "the token: expected a JWT of at most %d bytes",
                    TOKEN_MAX);

    struct slice text = {token.data, header.len + 1 + claims.len};
    size_t tried = 0;
    while (tried < key_count && !is_signed_by(keys[tried], text, signature))
        tried++;
    if (tried == key_count)
        return FAIL(diag, ERR_UNAUTHENTICATED,
                    "the token: expected an HS256 signature by this server's secret");

    struct diag why;
    if (read_header(json_parse(decode(header, arena), arena), &why) != OK ||
        read_claims(json_parse(decode(claims, arena), arena), out, &why) != OK)
        return FAIL(diag, ERR_UNAUTHENTICATED, "the token's %s", why.text);
    return OK;
}
