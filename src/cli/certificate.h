/* The server's certificate and key: read at the start, and again on each SIGHUP. */
#pragma once

#include "net/server.h"

/* Set the two files, or neither for plaintext, and zero the rest. It must not move once watched. */
struct certificate {
    const char *cert_file, *key_file;
    struct tls *tls;       /* The pair in use. NULL for plaintext. */
    struct server *server; /* The owner's to set: who is given each new pair. */

    uv_signal_t hangup;
    uv_work_t reading;
    bool is_reading, is_outdated; /* The latter, if a signal came during the reading. */
    struct tls *fresh;            /* What the reading found, or else NULL and `trouble`. */
    struct diag trouble;
};

/* Blocks. Call certificate_fini() whatever it returns. */
enum err certificate_read(struct certificate *certificate, struct diag *diag);

/* The files are read off the loop. A pair that cannot be used is logged, and the old one stays. */
void certificate_watch(struct certificate *certificate, uv_loop_t *loop);

/* Stops watching. The loop must run on before certificate_fini(). */
void certificate_close(struct certificate *certificate);

void certificate_fini(struct certificate *certificate);
