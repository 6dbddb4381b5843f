#include "feed/courier.h"

#include <inttypes.h>
#include <openssl/hmac.h>

#include "base/mem.h"
#include "base/system.h"
#include "feed/transfers.h"

enum { TIMEOUT_MS = 15000, KEY_MIN = 24, SIGNATURE_LEN = 32 };

struct courier {
    struct slice key;
    struct transfers transfers;
    struct buf text;
};

struct post {
    struct transfer transfer;
    struct letter letter;
    struct curl_slist *headers;
};

enum err courier_check_url(const char *url, const char *setting, struct diag *diag)
{
    CURLU *parsed = curl_url();
    bool ok = (strncmp(url, "http://", 7) == 0 || strncmp(url, "https://", 8) == 0) &&
              curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    return ok ? OK : FAIL(diag, ERR_INVALID, "%s: expected an http:// or https:// URL", setting);
}

enum err courier_parse_secret(const char *secret, struct buf *key, struct diag *diag)
{
    struct slice text = slice_of(secret != NULL ? secret : "");
    if (!slice_take_prefix(&text, SLICE("whsec_"))) {
        buf_put(key, text);
    } else {
        int len = EVP_DecodeBlock((unsigned char *)buf_reserve(key, text.len),
                                  (const unsigned char *)text.data, (int)text.len);
        for (size_t i = text.len; len > 0 && text.data[--i] == '=';)
            len--;
        key->len = (size_t)MAX(len, 0);
    }
    if (key->len < KEY_MIN)
        return FAIL(diag, ERR_INVALID,
                    "--webhook-secret: webhooks need one of at least %d bytes; "
                    "`echo whsec_$(openssl rand -base64 32)` makes one",
                    KEY_MIN);
    return OK;
}

static enum err outcome(CURL *easy, CURLcode code, struct diag *why)
{
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (code == TRANSFER_STOPPED)
        return FAIL(why, ERR_UNAVAILABLE, "the server is stopping");
    if (code != CURLE_OK)
        return FAIL(why, ERR_REFUSED, "the webhook: %s", curl_easy_strerror(code));
    diag_set(why, "the webhook answered %ld", status);
    return status / 100 == 2 ? OK : ERR_REFUSED;
}

static void on_posted(struct transfer *transfer, CURLcode code)
{
    struct post *post = CONTAINER_OF(transfer, struct post, transfer);
    struct letter letter = post->letter;
    struct diag why;
    enum err err = outcome(transfer->easy, code, &why);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(post->headers);
    free(post);
    letter.done(letter.context, err, why.text);
}

struct courier *courier_new(uv_loop_t *loop, struct slice key)
{
    struct courier *courier = NEW(struct courier);
    courier->key = key;
    transfers_init(&courier->transfers, loop);
    return courier;
}

static void add_header(struct courier *courier, struct post *post, const char *name,
                       struct slice value)
{
    courier->text.len = 0;
    buf_printf(&courier->text, "%s: %.*s", name, SLICE_ARG(value));
    post->headers = curl_slist_append(post->headers, courier->text.data);
}

static void add_headers(struct courier *courier, struct post *post, const struct letter *letter)
{
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%" PRId64, system_epoch_ms() / 1000);
    courier->text.len = 0;
    buf_printf(&courier->text, "%.*s.%s.", SLICE_ARG(letter->id), seconds);
    buf_put(&courier->text, letter->json);

    unsigned char signature[SIGNATURE_LEN];
    char encoded[3 + 2 * SIGNATURE_LEN] = "v1,";
    HMAC(EVP_sha256(), courier->key.data, (int)courier->key.len,
         (const unsigned char *)courier->text.data, courier->text.len, signature, NULL);
    EVP_EncodeBlock((unsigned char *)encoded + 3, signature, sizeof signature);

    add_header(courier, post, "Content-Type", SLICE("application/json"));
    add_header(courier, post, "Idempotency-Key", letter->id);
    add_header(courier, post, "Webhook-Id", letter->id);
    add_header(courier, post, "Webhook-Timestamp", slice_of(seconds));
    add_header(courier, post, "Webhook-Signature", slice_of(encoded));
}

static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data;
    (void)context;
    return size * count;
}

void courier_send(struct courier *courier, const struct letter *letter)
{
    struct post *post = NEW(struct post);
    CURL *easy = post->transfer.easy = curl_easy_init();
    ASSERT(easy != NULL);
    post->transfer.done = on_posted;
    post->letter = *letter;
    add_headers(courier, post, letter);
    curl_easy_setopt(easy, CURLOPT_URL, letter->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "hailer/" HAILER_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, post->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)letter->json.len);
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, letter->json.data);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    transfers_start(&courier->transfers, &post->transfer);
}

void courier_close(struct courier *courier)
{
    transfers_close(&courier->transfers);
}

void courier_free(struct courier *courier)
{
    buf_fini(&courier->text);
    free(courier);
}
