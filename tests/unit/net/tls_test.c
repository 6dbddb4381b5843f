/* Sessions against each other and against plain OpenSSL, with no socket between. */
#include "net/tls.h"

#include <openssl/ssl.h>

#include "base/mem.h"
#include "test.h"

struct pair {
    struct tls_session *client, *server;
    struct buf heard; /* By either. */
};

/* Takes both contexts. */
static struct pair pair_of(struct tls *client, const char *host, struct tls *server)
{
    struct pair pair = {.client = tls_session_dial(client, host, NULL),
                        .server = tls_session_accept(server, NULL)};
    tls_free(client);
    tls_free(server);
    return pair;
}

static void pair_fini(struct pair *pair)
{
    tls_session_free(pair->client);
    tls_session_free(pair->server);
    buf_fini(&pair->heard);
}

static void carry(struct tls_session *from, struct tls_session *to, struct buf *heard)
{
    struct buf *wire = tls_session_wire(from);
    tls_session_unseal(to, buf_slice(wire), heard);
    wire->len = 0;
}

static void converse(struct pair *pair)
{
    for (int round = 0; round < 3; round++) {
        carry(pair->client, pair->server, &pair->heard);
        carry(pair->server, pair->client, &pair->heard);
    }
}

static struct tls *secret(const char *text)
{
    return tls_new_shared_secret(slice_of(text));
}

static struct pair open_pair(void)
{
    struct pair pair = pair_of(secret("one"), NULL, secret("one"));
    converse(&pair);
    assert_int_equal(tls_session_state(pair.client), TLS_OPEN);
    assert_int_equal(tls_session_state(pair.server), TLS_OPEN);
    return pair;
}

static void assert_both_fail(struct pair pair)
{
    converse(&pair);
    assert_int_equal(tls_session_state(pair.client), TLS_FAILED);
    assert_int_equal(tls_session_state(pair.server), TLS_FAILED);
    pair_fini(&pair);
}

TEST(records_hide_their_text_and_may_arrive_a_byte_at_a_time)
{
    struct pair pair = open_pair();
    tls_session_seal(pair.client, SLICE("pick me up"));
    const struct buf *wire = tls_session_wire(pair.client);
    assert_null(memmem(wire->data, wire->len, "pick", 4));
    for (size_t i = 0; i < wire->len; i++)
        tls_session_unseal(pair.server, (struct slice){wire->data + i, 1}, &pair.heard);
    assert_slice(buf_slice(&pair.heard), SLICE("pick me up"));
    pair_fini(&pair);
}

TEST(a_damaged_record_fails)
{
    struct pair pair = open_pair();
    tls_session_seal(pair.client, SLICE("pick me up"));
    tls_session_wire(pair.client)->data[7] ^= 1;
    carry(pair.client, pair.server, &pair.heard);
    assert_int_equal(pair.heard.len, 0);
    assert_both_fail(pair);
}

TEST(different_secrets_fail)
{
    assert_both_fail(pair_of(secret("one"), NULL, secret("two")));
}

TEST(a_client_without_a_secret_fails)
{
    struct tls *client;
    assert_int_equal(tls_new_client(NULL, &client, NULL), OK);
    assert_both_fail(pair_of(client, "localhost", secret("one")));
}

static SSL *new_server_with_certificate(void)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_set_pubkey(certificate, key);
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 60);
    X509_sign(certificate, key, EVP_sha256());
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    assert_true(SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1));
    SSL *ssl = SSL_new(context);
    SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_CTX_free(context);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ssl;
}

TEST(a_certificate_does_not_stand_in_for_the_secret)
{
    struct tls *tls = secret("one");
    struct tls_session *client = tls_session_dial(tls, NULL, NULL);
    SSL *server = new_server_with_certificate();
    const struct buf *hello = tls_session_wire(client);
    BIO_write(SSL_get_rbio(server), hello->data, (int)hello->len);
    assert_int_equal(SSL_get_error(server, SSL_accept(server)), SSL_ERROR_WANT_READ);

    char answer[4096];
    struct buf heard = {0};
    int len = BIO_read(SSL_get_wbio(server), answer, sizeof answer);
    tls_session_unseal(client, (struct slice){answer, (size_t)len}, &heard);
    assert_int_equal(tls_session_state(client), TLS_FAILED);
    assert_non_null(strstr(tls_session_trouble(client), "certificate"));
    buf_fini(&heard);
    SSL_free(server);
    tls_session_free(client);
    tls_free(tls);
}

TEST(one_side_may_end_while_the_other_goes_on)
{
    struct pair pair = open_pair();
    tls_session_end(pair.client);
    tls_session_seal(pair.client, SLICE("too late"));
    converse(&pair);
    assert_int_equal(tls_session_state(pair.server), TLS_ENDED);
    tls_session_seal(pair.server, SLICE("goodbye"));
    converse(&pair);
    assert_slice(buf_slice(&pair.heard), SLICE("goodbye"));
    pair_fini(&pair);
}

TEST(a_worn_key_is_replaced)
{
    enum { PIECE = 1 << 20, PIECES = 260 };
    struct pair pair = open_pair();
    char *piece = mem_zalloc(PIECE, 1);
    size_t usual_len = 0, updates = 0;
    for (int i = 0; i < PIECES; i++) {
        tls_session_seal(pair.client, (struct slice){piece, PIECE});
        size_t len = tls_session_wire(pair.client)->len;
        usual_len = i == 0 ? len : usual_len;
        updates += len > usual_len;
        pair.heard.len = 0;
        carry(pair.client, pair.server, &pair.heard);
        assert_int_equal(pair.heard.len, PIECE);
    }
    assert_int_equal(updates, 1);
    free(piece);
    pair_fini(&pair);
}

TEST(a_missing_file_of_roots_is_named)
{
    struct tls *tls;
    struct diag diag;
    assert_int_equal(tls_new_client("/no/such.pem", &tls, &diag), ERR_INVALID);
    assert_string_equal(diag.text,
                        "cannot read certificates from /no/such.pem: No such file or directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_hide_their_text_and_may_arrive_a_byte_at_a_time),
        cmocka_unit_test(a_damaged_record_fails),
        cmocka_unit_test(different_secrets_fail),
        cmocka_unit_test(a_client_without_a_secret_fails),
        cmocka_unit_test(a_certificate_does_not_stand_in_for_the_secret),
        cmocka_unit_test(one_side_may_end_while_the_other_goes_on),
        cmocka_unit_test(a_worn_key_is_replaced),
        cmocka_unit_test(a_missing_file_of_roots_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
