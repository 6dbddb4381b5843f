#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/mem.h"

enum {
    /* AES-GCM wears out after some 400 GB (RFC 8446, 5.5), and OpenSSL does not count. */
    BYTES_PER_KEY = 256 << 20,
    /* Unsent answers to handshake messages. A peer that asks for more and reads none fails. */
    ANSWERS_MAX = 64 << 10,
};

static const char key_label[] = "hailer tls pre-shared key 1";
static const char key_name[] = "hailer";

struct tls {
    SSL_CTX *context;
    BIO_METHOD *transport;
    size_t users; /* The sessions and the creator. */
    bool has_key;
    unsigned char key[SHA256_DIGEST_LENGTH];
};

struct tls_session {
    struct tls *tls;
    SSL *ssl;
    struct slice unread; /* During tls_session_unseal(). */
    struct buf wire;
    size_t bytes_under_key;
    const char *protocol;
    const char *trouble;
    enum tls_state state;
};

/* The transport: OpenSSL reads the caller's bytes where they lie, and writes to `wire`. */

static int transport_read(BIO *bio, char *out, size_t room, size_t *len)
{
    struct slice *unread = &((struct tls_session *)BIO_get_data(bio))->unread;
    *len = MIN(room, unread->len);
    if (*len == 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    BIO_clear_retry_flags(bio);
    memcpy(out, unread->data, *len);
    *unread = (struct slice){unread->data + *len, unread->len - *len};
    return 1;
}

static int transport_write(BIO *bio, const char *bytes, size_t len, size_t *written)
{
    struct tls_session *session = BIO_get_data(bio);
    buf_put(&session->wire, (struct slice){bytes, len});
    *written = len;
    return 1;
}

static long transport_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* Trust */

/* Empties OpenSSL's queue of errors, and words the first. */
static const char *take_error(void)
{
    unsigned long error = ERR_peek_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    return reason != NULL ? reason : "TLS failed";
}

static struct tls *new_tls(int min_version)
{
    struct tls *tls = NEW(struct tls);
    tls->users = 1;
    tls->context = SSL_CTX_new(TLS_method());
    tls->transport = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "hailer");
    ASSERT(tls->context != NULL && tls->transport != NULL);
    BIO_meth_set_read_ex(tls->transport, transport_read);
    BIO_meth_set_write_ex(tls->transport, transport_write);
    BIO_meth_set_ctrl(tls->transport, transport_control);

    SSL_CTX_set_app_data(tls->context, tls);
    SSL_CTX_set_min_proto_version(tls->context, min_version);
    SSL_CTX_set_mode(tls->context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(tls->context, 0);
    SSL_CTX_set_session_cache_mode(tls->context, SSL_SESS_CACHE_OFF);
    return tls;
}

static unsigned find_key(SSL *ssl, const char *name, unsigned char *key, unsigned room)
{
    const struct tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    if (strcmp(name, key_name) != 0 || room < sizeof tls->key)
        return 0;
    memcpy(key, tls->key, sizeof tls->key);
    return sizeof tls->key;
}

static unsigned offer_key(SSL *ssl, const char *hint, char *name, unsigned name_room,
                          unsigned char *key, unsigned room)
{
    (void)hint;
    snprintf(name, name_room, "%s", key_name);
    return find_key(ssl, name, key, room);
}

/* A server may ignore the key that we offer and show a certificate. With no roots to trust, and
 * SSL_VERIFY_PEER, every such handshake fails. As a server we have no certificate to fall back on.
 */
struct tls *tls_new_shared_secret(struct slice secret)
{
    ASSERT(secret.len > 0);
    struct tls *tls = new_tls(TLS1_3_VERSION);
    tls->has_key = HMAC(EVP_sha256(), secret.data, (int)secret.len, (const void *)key_label,
                        strlen(key_label), tls->key, NULL) != NULL;
    int has_suite = SSL_CTX_set_ciphersuites(tls->context, "TLS_AES_128_GCM_SHA256");
    ASSERT(tls->has_key && has_suite);
    SSL_CTX_clear_options(tls->context, SSL_OP_ALLOW_NO_DHE_KEX | SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    SSL_CTX_set_psk_client_callback(tls->context, offer_key);
    SSL_CTX_set_psk_server_callback(tls->context, find_key);
    return tls;
}

enum err tls_new_client(const char *ca_file, struct tls **out, struct diag *diag)
{
    struct tls *tls = new_tls(TLS1_2_VERSION);
    ERR_clear_error();
    if (!(ca_file != NULL ? SSL_CTX_load_verify_file(tls->context, ca_file)
                          : SSL_CTX_set_default_verify_paths(tls->context))) {
        const char *reason = take_error();
        tls_free(tls);
        return FAIL(diag, ERR_INVALID, "cannot read certificates from %s: %s",
                    ca_file != NULL ? ca_file : "the system", reason);
    }
    *out = tls;
    return OK;
}

/* Serving */

/* `offers` has each name after a byte with its length. */
static const unsigned char *find_offer(struct slice offers, const char *name)
{
    while (offers.len > 0) {
        struct slice offer = {offers.data + 1, MIN((unsigned char)offers.data[0], offers.len - 1)};
        if (slice_eq(offer, slice_of(name)))
            return (const unsigned char *)offer.data;
        offers = (struct slice){offer.data + offer.len, offers.len - 1 - offer.len};
    }
    return NULL;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_len,
                           const unsigned char *offers, unsigned offers_len, void *context)
{
    (void)context;
    static const char *const best_first[] = {"h2", "http/1.1", "http/1.0"};
    const struct tls_session *session = BIO_get_data(SSL_get_rbio(ssl));
    for (size_t i = 0; i < ARRAY_LEN(best_first); i++) {
        if (session->protocol != NULL && strcmp(session->protocol, best_first[i]) != 0)
            continue;
        *chosen = find_offer((struct slice){(const char *)offers, offers_len}, best_first[i]);
        *chosen_len = (unsigned char)strlen(best_first[i]);
        if (*chosen != NULL)
            return SSL_TLSEXT_ERR_OK;
    }
    return SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* OpenSSL would ask the terminal. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the type is OpenSSL's. */
static int refuse_passphrase(char *passphrase, int room, int is_writing, void *was_asked)
{
    (void)passphrase, (void)room, (void)is_writing;
    *(bool *)was_asked = true;
    return -1;
}

static enum err read_key(const char *key_file, EVP_PKEY **key, struct diag *diag)
{
    BIO *file = BIO_new_file(key_file, "re");
    if (file == NULL)
        return FAIL(diag, ERR_INVALID, "cannot read the key %s: %s", key_file, take_error());
    bool is_locked = false;
    *key = PEM_read_bio_PrivateKey(file, NULL, refuse_passphrase, &is_locked);
    BIO_free(file);
    ERR_clear_error();
    if (*key == NULL)
        return FAIL(diag, ERR_INVALID, "%s: expected a private key in PEM%s", key_file,
                    is_locked ? " that needs no passphrase" : "");
    return OK;
}

static enum err read_pair(SSL_CTX *context, const char *cert_file, const char *key_file,
                          struct diag *diag)
{
    ERR_clear_error();
    if (!SSL_CTX_use_certificate_chain_file(context, cert_file)) {
        bool is_not_pem = ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_PEM;
        return FAIL(diag, ERR_INVALID, "cannot use the certificate %s: %s%s", cert_file,
                    take_error(), is_not_pem ? "; expected certificates in PEM" : "");
    }
    EVP_PKEY *key;
    TRY(read_key(key_file, &key, diag));
    bool is_pair = X509_check_private_key(SSL_CTX_get0_certificate(context), key) &&
                   SSL_CTX_use_PrivateKey(context, key);
    EVP_PKEY_free(key);
    ERR_clear_error();
    if (!is_pair)
        return FAIL(diag, ERR_INVALID, "%s is not the key of the first certificate in %s", key_file,
                    cert_file);
    return OK;
}

/* AES-128 is the quickest, except on phones that put ChaCha20 first for lack of the hardware. */
static void choose_ciphers(SSL_CTX *context)
{
    SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
    bool is_set = SSL_CTX_set_cipher_list(context, "ECDHE+AES128+AESGCM:ECDHE+AESGCM:"
                                                   "ECDHE+CHACHA20") &&
                  SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:"
                                                    "TLS_CHACHA20_POLY1305_SHA256") &&
                  SSL_CTX_set1_groups_list(context, "X25519:P-256:P-384");
    ASSERT(is_set);
}

enum err tls_new_server(const char *cert_file, const char *key_file, struct tls **out,
                        struct diag *diag)
{
    struct tls *tls = new_tls(TLS1_2_VERSION);
    choose_ciphers(tls->context);
    SSL_CTX_set_alpn_select_cb(tls->context, choose_protocol, NULL);
    SSL_CTX_set_mode(tls->context, SSL_MODE_NO_AUTO_CHAIN); /* Tried in vain at each handshake. */
    enum err err = read_pair(tls->context, cert_file, key_file, diag);
    if (err == OK)
        *out = tls;
    else
        tls_free(tls);
    return err;
}

struct tm tls_expiry_utc(const struct tls *tls)
{
    struct tm utc = {0};
    ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(tls->context)), &utc);
    return utc;
}

void tls_free(struct tls *tls)
{
    if (tls == NULL || --tls->users > 0)
        return;
    SSL_CTX_free(tls->context);
    BIO_meth_free(tls->transport);
    OPENSSL_cleanse(tls->key, sizeof tls->key);
    free(tls);
}

/* Sessions */

static void fail(struct tls_session *session, const char *trouble)
{
    long verdict = SSL_get_verify_result(session->ssl);
    session->trouble = verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : trouble;
    session->state = TLS_FAILED;
}

/* Accounts for the `result` of a call that reads. */
static void settle(struct tls_session *session, int result)
{
    if (session->state == TLS_HANDSHAKING && SSL_is_init_finished(session->ssl))
        session->state = TLS_OPEN;
    int error = SSL_get_error(session->ssl, result);
    if (error == SSL_ERROR_ZERO_RETURN && session->state == TLS_OPEN)
        session->state = TLS_ENDED;
    else if (error != SSL_ERROR_NONE && error != SSL_ERROR_WANT_READ)
        fail(session, take_error());
}

static struct tls_session *new_session(struct tls *tls)
{
    struct tls_session *session = NEW(struct tls_session);
    session->tls = tls;
    tls->users++;
    session->ssl = SSL_new(tls->context);
    BIO *bio = BIO_new(tls->transport);
    ASSERT(session->ssl != NULL && bio != NULL);
    BIO_set_data(bio, session);
    BIO_set_init(bio, 1);
    SSL_set_bio(session->ssl, bio, bio);
    return session;
}

bool tls_is_opening(struct slice bytes)
{
    return bytes.len > 0 && bytes.data[0] == SSL3_RT_HANDSHAKE;
}

struct tls_session *tls_session_accept(struct tls *tls, const char *protocol)
{
    struct tls_session *session = new_session(tls);
    session->protocol = protocol;
    SSL_set_accept_state(session->ssl);
    return session;
}

/* An address is verified as one, and must not be sent as a server's name (RFC 6066, 3). */
static bool expect_host(SSL *ssl, const char *host)
{
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) ||
           (host[0] != '\0' && SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host));
}

static void offer_protocol(SSL *ssl, const char *protocol)
{
    char offer[UINT8_MAX];
    int len = snprintf(offer, sizeof offer, "%c%s", (int)strlen(protocol), protocol);
    SSL_set_alpn_protos(ssl, (const unsigned char *)offer, (unsigned)len);
}

struct tls_session *tls_session_dial(struct tls *tls, const char *host, const char *protocol)
{
    ASSERT(tls->has_key == (host == NULL));
    struct tls_session *session = new_session(tls);
    SSL_set_verify(session->ssl, SSL_VERIFY_PEER, NULL);
    if (protocol != NULL)
        offer_protocol(session->ssl, protocol);
    bool is_ready = host == NULL || expect_host(session->ssl, host);
    ERR_clear_error();
    if (is_ready)
        settle(session, SSL_connect(session->ssl));
    else
        fail(session, "not a host name");
    return session;
}

void tls_session_free(struct tls_session *session)
{
    if (session == NULL)
        return;
    SSL_free(session->ssl);
    tls_free(session->tls);
    buf_fini(&session->wire);
    free(session);
}

enum tls_state tls_session_state(const struct tls_session *session)
{
    return session->state;
}

const char *tls_session_trouble(const struct tls_session *session)
{
    return session->trouble;
}

struct buf *tls_session_wire(struct tls_session *session)
{
    return &session->wire;
}

/* OpenSSL reads no further than the record at hand, and each call has room for a whole one. So
 * once `unread` is empty, no plaintext is left behind. */
void tls_session_unseal(struct tls_session *session, struct slice wire, struct buf *plain)
{
    ERR_clear_error();
    session->unread = wire;
    while (session->unread.len > 0 && session->state <= TLS_OPEN) {
        char *room = buf_reserve(plain, SSL3_RT_MAX_PLAIN_LENGTH);
        int result = SSL_read(session->ssl, room, SSL3_RT_MAX_PLAIN_LENGTH);
        buf_commit(plain, room + MAX(result, 0));
        settle(session, result);
    }
    session->unread = (struct slice){0};
    if (session->wire.len > ANSWERS_MAX)
        fail(session, "too many handshake messages");
}

static bool can_send(const struct tls_session *session)
{
    return (session->state == TLS_OPEN || session->state == TLS_ENDED) &&
           !(SSL_get_shutdown(session->ssl) & SSL_SENT_SHUTDOWN);
}

void tls_session_seal(struct tls_session *session, struct slice plain)
{
    ASSERT(session->state != TLS_HANDSHAKING);
    if (plain.len == 0 || !can_send(session))
        return;
    if (session->bytes_under_key >= BYTES_PER_KEY && SSL_version(session->ssl) == TLS1_3_VERSION &&
        SSL_key_update(session->ssl, SSL_KEY_UPDATE_NOT_REQUESTED))
        session->bytes_under_key = 0;
    session->bytes_under_key += plain.len;
    size_t written;
    if (!SSL_write_ex(session->ssl, plain.data, plain.len, &written))
        fail(session, take_error());
}

void tls_session_end(struct tls_session *session)
{
    if (can_send(session) && SSL_shutdown(session->ssl) < 0)
        fail(session, take_error());
}
