/* A name is the SipHash of the id, under a key that the secret gives for each rider and minute. */
#include "api/pseudonyms.h"

#include <inttypes.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "base/digits.h"
#include "base/mem.h"

#define PREFIX "car_"

enum {
    SIPHASH_BYTES = 16, /* Of its key, and of its result. */
    NAME_BYTES = 8,
    NAME_LEN = sizeof PREFIX - 1 + 2 * (size_t)NAME_BYTES,
};

struct pseudonyms {
    struct token_key *key;
    EVP_MAC_CTX *siphash;
    VEC(struct sighting) cars;
    struct buf text;
};

struct pseudonyms *pseudonyms_new(struct token_key *key)
{
    struct pseudonyms *pseudonyms = NEW(struct pseudonyms);
    EVP_MAC *siphash = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_SIPHASH, NULL);
    ASSERT(siphash != NULL);
    pseudonyms->key = key;
    pseudonyms->siphash = EVP_MAC_CTX_new(siphash);
    EVP_MAC_free(siphash);
    return pseudonyms;
}

void pseudonyms_free(struct pseudonyms *pseudonyms)
{
    if (pseudonyms == NULL)
        return;
    EVP_MAC_CTX_free(pseudonyms->siphash);
    free(pseudonyms->cars.items);
    buf_fini(&pseudonyms->text);
    free(pseudonyms);
}

static struct slice put_name(struct pseudonyms *pseudonyms, const uint8_t *key, struct slice driver,
                             char *out)
{
    uint8_t hash[SIPHASH_BYTES];
    bool ok = EVP_MAC_init(pseudonyms->siphash, key, SIPHASH_BYTES, NULL) &&
              EVP_MAC_update(pseudonyms->siphash, (const uint8_t *)driver.data, driver.len) &&
              EVP_MAC_final(pseudonyms->siphash, hash, NULL, sizeof hash);
    ASSERT(ok);
    char *at = mempcpy(out, PREFIX, sizeof PREFIX - 1);
    for (size_t i = 0; i < NAME_BYTES; i++) {
        *at++ = digits_hex(hash[i] >> 4);
        *at++ = digits_hex(hash[i]);
    }
    return (struct slice){out, NAME_LEN};
}

static int by_name(const void *left, const void *right)
{
    return slice_compare(((const struct sighting *)left)->driver,
                         ((const struct sighting *)right)->driver);
}

static void sort_ties(struct sighting *cars, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && cars[end].distance_m == cars[first].distance_m)
            end++;
        if (end - first > 1)
            qsort(cars + first, end - first, sizeof *cars, by_name);
    }
}

const struct sighting *pseudonyms_apply(struct pseudonyms *pseudonyms, struct slice rider,
                                        int64_t now_ms, const struct sighting *cars, size_t count)
{
    uint8_t key[SIGNATURE_BYTES]; /* No token signs a text with spaces. */
    struct buf *text = &pseudonyms->text;
    text->len = 0;
    buf_printf(text, "pseudonyms %" PRId64 " ", now_ms / PSEUDONYM_PERIOD_MS);
    buf_put(text, rider);
    token_key_sign(pseudonyms->key, buf_slice(text), key);

    char *names = buf_reserve(text, count * NAME_LEN);
    VEC_RESERVE(&pseudonyms->cars, count);
    struct sighting *shown = pseudonyms->cars.items;
    for (size_t i = 0; i < count; i++)
        shown[i] = (struct sighting){
            .driver = put_name(pseudonyms, key, cars[i].driver, names + i * NAME_LEN),
            .at = cars[i].at,
            .at_ms = cars[i].at_ms / 1000 * 1000,
            .distance_m = cars[i].distance_m,
        };
    sort_ties(shown, count);
    return shown;
}
