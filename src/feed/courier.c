#include "feed/courier.h"

#include <inttypes.h>
#include <openssl/hmac.h>

#include "base/mem.h"
#include "base/system.h"
#include "feed/remote.h"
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
    struct remote remote;
    struct remote_call call;
    struct buf json;
};

enum err courier_parse_secret(const char *secret, struct buf *key, struct diag *diag)
{
    struct slice text = slice_or_empty(secret);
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

static enum err outcome(struct post *post, CURLcode code, struct diag *why)
{
    enum err err = remote_end(&post->remote, &post->call, post->transfer.easy, code, why);
    if (code == TRANSFER_STOPPED)
        return FAIL(why, ERR_UNAVAILABLE, "the server is stopping");
    if (err != OK)
        return ERR_REFUSED;
    diag_set(why, "the webhook answered %ld", post->call.status);
    return post->call.status / 100 == 2 ? OK : ERR_REFUSED;
}

static void on_posted(struct transfer *transfer, CURLcode code)
{
    struct post *post = CONTAINER_OF(transfer, struct post, transfer);
    struct letter letter = post->letter;
    struct diag why;
    enum err err = outcome(post, code, &why);
    remote_fini(&post->remote);
    buf_fini(&post->json);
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

    remote_add_header(&post->call, "Idempotency-Key", letter->id);
    remote_add_header(&post->call, "Webhook-Id", letter->id);
    remote_add_header(&post->call, "Webhook-Timestamp", slice_of(seconds));
    remote_add_header(&post->call, "Webhook-Signature", slice_of(encoded));
}

void courier_send(struct courier *courier, const struct letter *letter)
{
    struct post *post = NEW(struct post);
    struct remote_options webhook = {"the webhook", letter->url, .timeout_ms = TIMEOUT_MS};
    (void)remote_init(&post->remote, &webhook, NULL); /* Only credentials can fail. */
    post->letter = *letter;
    buf_put(&post->json, letter->json);
    post->call =
        (struct remote_call){"POST", "", "application/json", .body = buf_slice(&post->json)};
    add_headers(courier, post, letter);
    post->transfer = (struct transfer){post->remote.easy, .done = on_posted};
    remote_begin(&post->remote, &post->call, post->transfer.easy);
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
