#include "cluster/gossip_seal.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

#include "base/macros.h"

/* Sets this key apart from any other that is drawn from the same secret. */
#define PURPOSE "hailer gossip 1"

static void derive_key(struct slice secret, unsigned char key[SEAL_KEY_SIZE])
{
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_utf8_string(OSSL_KDF_PARAM_DIGEST, "SHA256", sizeof "SHA256" - 1),
        OSSL_PARAM_octet_string(OSSL_KDF_PARAM_KEY, (char *)secret.data, secret.len),
        OSSL_PARAM_octet_string(OSSL_KDF_PARAM_INFO, PURPOSE, sizeof PURPOSE - 1),
        OSSL_PARAM_END,
    };
    EVP_KDF *kdf = EVP_KDF_fetch(NULL, "HKDF", NULL);
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(kdf);
    int is_done = EVP_KDF_derive(context, key, SEAL_KEY_SIZE, parameters);
    ASSERT(is_done == 1);
    EVP_KDF_CTX_free(context);
    EVP_KDF_free(kdf);
}

void seal_init(struct seal *seal, struct slice secret)
{
    derive_key(secret.len > 0 ? secret : SLICE("no secret"), seal->key);
    seal->context = EVP_CIPHER_CTX_new();
    EVP_CIPHER *cipher = EVP_CIPHER_fetch(NULL, "AES-256-SIV", NULL);
    int is_done = EVP_EncryptInit_ex2(seal->context, cipher, NULL, NULL, NULL);
    ASSERT(is_done == 1);
    EVP_CIPHER_free(cipher);
}

void seal_fini(struct seal *seal)
{
    EVP_CIPHER_CTX_free(seal->context);
    OPENSSL_cleanse(seal->key, sizeof seal->key);
}

static bool transform(EVP_CIPHER_CTX *context, struct slice text, char *out)
{
    int len;
    return EVP_CipherUpdate(context, (unsigned char *)out, &len, (const unsigned char *)text.data,
                            (int)text.len) == 1 &&
           EVP_CipherFinal_ex(context, (unsigned char *)out + len, &len) == 1;
}

/* OpenSSL's SIV takes one message for each setting of the key. */
struct slice seal_wrap(struct seal *seal, struct slice plain, char *room)
{
    bool is_done =
        EVP_EncryptInit_ex2(seal->context, NULL, seal->key, NULL, NULL) == 1 &&
        transform(seal->context, plain, room + SEAL_OVERHEAD) &&
        EVP_CIPHER_CTX_ctrl(seal->context, EVP_CTRL_AEAD_GET_TAG, SEAL_OVERHEAD, room) == 1;
    ASSERT(is_done);
    return (struct slice){room, SEAL_OVERHEAD + plain.len};
}

bool seal_unwrap(struct seal *seal, struct slice sealed, char *room, struct slice *plain)
{
    if (sealed.len <= SEAL_OVERHEAD)
        return false;
    *plain = (struct slice){room, sealed.len - SEAL_OVERHEAD};
    bool is_ours =
        EVP_DecryptInit_ex2(seal->context, NULL, seal->key, NULL, NULL) == 1 &&
        EVP_CIPHER_CTX_ctrl(seal->context, EVP_CTRL_AEAD_SET_TAG, SEAL_OVERHEAD,
                            (char *)sealed.data) == 1 &&
        transform(seal->context, (struct slice){sealed.data + SEAL_OVERHEAD, plain->len}, room);
    ERR_clear_error(); /* TLS shares this thread's queue of errors. */
    return is_ours;
}
