#include "cli/certificate.h"

#include <signal.h>

#include "base/log.h"
#include "net/tls.h"

static void start_reading(struct certificate *certificate);

/* An expired one is served all the same: clients will say what is wrong, and a clock may be. */
static void log_expiry(const struct certificate *certificate)
{
    struct tm utc = tls_expiry_utc(certificate->tls);
    char date[sizeof "2027-01-31T18:00:00Z"];
    strftime(date, sizeof date, "%FT%TZ", &utc);
    if (timegm(&utc) < time(NULL))
        LOG_ERROR("using the certificate %s, which expired at %s", certificate->cert_file, date);
    else
        LOG_INFO("using the certificate %s, valid until %s", certificate->cert_file, date);
}

enum err certificate_read(struct certificate *certificate, struct diag *diag)
{
    if ((certificate->cert_file == NULL) != (certificate->key_file == NULL))
        return FAIL(diag, ERR_INVALID, "--tls-cert and --tls-key: expected both or neither");
    if (certificate->cert_file == NULL)
        return OK;
    TRY(tls_new_server(certificate->cert_file, certificate->key_file, &certificate->tls, diag));
    log_expiry(certificate);
    return OK;
}

static void read_off_the_loop(uv_work_t *reading)
{
    struct certificate *certificate = CONTAINER_OF(reading, struct certificate, reading);
    certificate->fresh = NULL;
    tls_new_server(certificate->cert_file, certificate->key_file, &certificate->fresh,
                   &certificate->trouble);
}

static void adopt_fresh(struct certificate *certificate)
{
    if (certificate->server != NULL)
        server_renew_tls(certificate->server, certificate->fresh);
    tls_free(certificate->tls);
    certificate->tls = certificate->fresh;
    log_expiry(certificate);
}

static void on_read(uv_work_t *reading, int status)
{
    (void)status;
    struct certificate *certificate = CONTAINER_OF(reading, struct certificate, reading);
    certificate->is_reading = false;
    if (certificate->fresh != NULL)
        adopt_fresh(certificate);
    else
        LOG_ERROR("keeping the old certificate: %s", certificate->trouble.text);
    if (certificate->is_outdated)
        start_reading(certificate);
}

static void start_reading(struct certificate *certificate)
{
    certificate->is_reading = true;
    certificate->is_outdated = false;
    uv_queue_work(certificate->hangup.loop, &certificate->reading, read_off_the_loop, on_read);
}

static void on_hangup(uv_signal_t *hangup, int number)
{
    (void)number;
    struct certificate *certificate = CONTAINER_OF(hangup, struct certificate, hangup);
    if (certificate->tls == NULL)
        LOG_INFO("ignoring SIGHUP: there is no certificate to read again");
    else if (certificate->is_reading)
        certificate->is_outdated = true;
    else
        start_reading(certificate);
}

void certificate_watch(struct certificate *certificate, uv_loop_t *loop)
{
    uv_signal_init(loop, &certificate->hangup);
    uv_signal_start(&certificate->hangup, on_hangup, SIGHUP);
}

void certificate_close(struct certificate *certificate)
{
    certificate->server = NULL;
    certificate->is_outdated = false;
    uv_close((uv_handle_t *)&certificate->hangup, NULL);
}

void certificate_fini(struct certificate *certificate)
{
    tls_free(certificate->tls);
}
