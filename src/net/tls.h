/* TLS through OpenSSL, from bytes to bytes: net/stream.h puts it on a socket. One thread only. */
#pragma once

#include <time.h>

#include "base/buf.h"
#include "base/error.h"

/* Whom to trust. Any number of sessions share one. */
struct tls;

/* For both ends of a connection: TLS 1.3 with a pre-shared key, (EC)DHE and AES-128-GCM. No
 * handshake completes with a peer that lacks `secret`, whatever certificate it shows.
 *
 * An eavesdropper can test guesses offline, so the secret must be long and random. A handshake
 * does not say which holder answered: it may be this very process. */
struct tls *tls_new_shared_secret(struct slice secret);

/* For dialling: TLS 1.2 or later, to a server whose certificate names the host and descends from
 * one in `ca_file`, or from the system's roots if that is NULL. Reads the file, so it may block. */
enum err tls_new_client(const char *ca_file, struct tls **out, struct diag *diag);

/* For serving HTTP: TLS 1.2 or later, with forward secrecy, and h2 or http/1.1 by ALPN. Both files
 * are PEM and may be the same one; the certificate comes first in its file, and then its chain.
 * Reads them, so it may block. Any thread may call this, and hand the result to another. */
enum err tls_new_server(const char *cert_file, const char *key_file, struct tls **out,
                        struct diag *diag);

/* When a server's certificate runs out. */
struct tm tls_expiry_utc(const struct tls *tls);

/* Sessions that still use it carry on. Takes NULL. */
void tls_free(struct tls *tls);

/* One connection. While quiet, it holds no record buffers. */
struct tls_session;

enum tls_state {
    TLS_HANDSHAKING,
    TLS_OPEN,
    TLS_ENDED, /* The peer will send no more, but may still read. */
    TLS_FAILED,
};

/* Whether these, the first bytes from a client, can open a handshake. */
bool tls_is_opening(struct slice bytes);

/* In both, `protocol` is static text: the only one to agree to by ALPN. With NULL, a server takes
 * any HTTP and a client names none. */
struct tls_session *tls_session_accept(struct tls *tls, const char *protocol);

/* `host` is the name or address to verify, and NULL with a shared secret. */
struct tls_session *tls_session_dial(struct tls *tls, const char *host, const char *protocol);

/* Takes NULL. */
void tls_session_free(struct tls_session *session);

enum tls_state tls_session_state(const struct tls_session *session);

/* Why the state is TLS_FAILED. The text is static. */
const char *tls_session_trouble(const struct tls_session *session);

/* What is to be sent to the peer. Every call may add to it; the caller empties it. */
struct buf *tls_session_wire(struct tls_session *session);

/* Takes all of `wire`, and appends to `plain` what the records that it completes hold. */
void tls_session_unseal(struct tls_session *session, struct slice wire, struct buf *plain);

/* Not during the handshake. After tls_session_end() or a failure, `plain` is dropped. */
void tls_session_seal(struct tls_session *session, struct slice plain);

/* Tells the peer, once, that we will send no more. */
void tls_session_end(struct tls_session *session);
