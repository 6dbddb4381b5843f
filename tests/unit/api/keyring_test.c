#include "api/keyring.h"

#include <stdio.h>

#include "base/rng.h"
#include "test.h"

#define SECRET "a secret for the tests, long enough"
#define OLD_SECRET "the secret that came before that one"

enum { EXPIRY_MS = 5000 };

static struct slice mint(struct buf *out, const char *secret, enum role role, uint32_t number)
{
    char subject[16];
    struct identity who;
    snprintf(subject, sizeof subject, "user %u", number);
    assert_int_equal(identity_init(&who, SLICE("rider"), slice_of(subject), SLICE(""), NULL), OK);
    who.role = role;
    who.expires_at_ms = EXPIRY_MS;

    struct token_key *key = token_key_new(slice_of(secret));
    out->len = 0;
    token_put(out, key, &who);
    token_key_free(key);
    return buf_slice(out);
}

/* There are more tokens than slots, so that they put each other out. */
TEST(memory_never_changes_the_verdict_on_a_token)
{
    static const char *const secrets[] = {SECRET, OLD_SECRET, SECRET "?"};
    struct keyring *keyring = keyring_new(SECRET, OLD_SECRET, 1);
    struct rng rng = {1};
    struct buf text = {0};
    for (int i = 0; i < 20000; i++) {
        uint32_t secret = rng_below(&rng, ARRAY_LEN(secrets));
        uint32_t number = rng_below(&rng, 1000);
        enum role role = ROLE_RIDER << rng_below(&rng, 3);
        int64_t now_ms = EXPIRY_MS - rng_below(&rng, 4);
        const struct identity *who;
        enum err err = keyring_identify(keyring, mint(&text, secrets[secret], role, number), now_ms,
                                        &who, NULL);
        assert_int_equal(err, secret < 2 && now_ms < EXPIRY_MS ? OK : ERR_UNAUTHENTICATED);
        if (err != OK)
            continue;
        text.len = 0;
        buf_printf(&text, "user %u", number);
        assert_slice(identity_subject(who), buf_slice(&text));
        assert_int_equal(who->role, role);
    }
    buf_fini(&text);
    keyring_free(keyring);
}

TEST(no_bit_of_a_token_can_change_and_no_end_be_cut)
{
    struct keyring *keyring = keyring_new(SECRET, NULL, 1);
    struct buf text = {0};
    struct slice token = mint(&text, SECRET, ROLE_DRIVER, 1);
    const struct identity *who;
    assert_int_equal(keyring_identify(keyring, token, 0, &who, NULL), OK);
    for (size_t bit = 0; bit < 8 * token.len; bit++) {
        uint8_t *byte = (uint8_t *)&text.data[bit / 8];
        *byte ^= 1U << bit % 8;
        assert_int_equal(keyring_identify(keyring, token, 0, &who, NULL), ERR_UNAUTHENTICATED);
        *byte ^= 1U << bit % 8;
    }
    while (--token.len > 0)
        assert_int_equal(keyring_identify(keyring, token, 0, &who, NULL), ERR_UNAUTHENTICATED);
    buf_fini(&text);
    keyring_free(keyring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_never_changes_the_verdict_on_a_token),
        cmocka_unit_test(no_bit_of_a_token_can_change_and_no_end_be_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
