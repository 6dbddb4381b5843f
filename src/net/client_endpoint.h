/* The server that a client dials. */
#pragma once

#include "base/host_port.h"
#include "net/address.h"
#include "net/stream.h"

enum { ENDPOINT_TEXT_SIZE = 264 };

/* Copies share `tls` and `authorization`, so the original must outlive them. */
struct endpoint {
    struct sockaddr_storage address;
    char authority[ENDPOINT_TEXT_SIZE]; /* HOST:PORT, as the Host header gives it. */
    struct host_port name;              /* What its certificate must name. */
    struct tls *tls;                    /* NULL for plaintext. */
    struct buf authorization; /* That header's value, with a NUL after it. Empty for none. */
};

/* Reads http[s]://HOST[:PORT][/], where http:// may be left out. `ca_file` has the certificates to
 * trust, or is NULL for the system's. May block, to resolve the name and to read that file. */
enum err endpoint_init(struct endpoint *endpoint, const char *url, const char *ca_file,
                       struct diag *diag);
void endpoint_fini(struct endpoint *endpoint);

/* Whether `token`, which may be NULL, is fit for a header. */
enum err endpoint_check_token(const char *token, struct diag *diag);

/* Makes each call carry that token. */
void endpoint_authorize(struct endpoint *endpoint, const char *token);

/* stream_connect(), with TLS if the URL asked for it. `protocol` is for ALPN. */
void endpoint_dial(const struct endpoint *endpoint, const char *protocol, struct stream *stream,
                   struct stream_hub *hub, const struct stream_handlers *handlers);
