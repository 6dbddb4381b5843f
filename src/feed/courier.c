#include "feed/courier.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <openssl/hmac.h>

#include "base/list.h"
#include "base/mem.h"
#include "base/system.h"

enum { TIMEOUT_MS = 15000, CONNECTIONS_PER_HOST = 64, KEY_MIN = 24, SIGNATURE_LEN = 32 };

struct courier {
    uv_loop_t *loop;
    struct slice key;
    CURLM *multi;
    uv_timer_t timer;
    struct list transfers;
    struct buf text;
};

struct transfer {
    struct list link;
    struct letter letter;
    CURL *easy;
    struct curl_slist *headers;
};

struct watched_socket {
    uv_poll_t poll;
    struct courier *courier;
    curl_socket_t fd;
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

static void finish(struct courier *courier, struct transfer *transfer, enum err err,
                   const char *detail)
{
    struct letter letter = transfer->letter;
    curl_multi_remove_handle(courier->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    list_remove(&transfer->link);
    free(transfer);
    letter.done(letter.context, err, detail);
}

static void act(struct courier *courier, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(courier->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(courier->multi, &count)) != NULL;) {
        struct transfer *transfer = NULL;
        long status = 0;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (void *)&transfer);
        curl_easy_getinfo(message->easy_handle, CURLINFO_RESPONSE_CODE, &status);
        struct diag why;
        if (message->data.result != CURLE_OK)
            diag_set(&why, "the webhook: %s", curl_easy_strerror(message->data.result));
        else
            diag_set(&why, "the webhook answered %ld", status);
        finish(courier, transfer,
               message->data.result == CURLE_OK && status / 100 == 2 ? OK : ERR_REFUSED, why.text);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const struct watched_socket *socket = CONTAINER_OF(poll, struct watched_socket, poll);
    act(socket->courier, socket->fd,
        (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
            (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0) |
            (status < 0 ? CURL_CSELECT_IN | CURL_CSELECT_OUT : 0));
}

static void free_socket(uv_handle_t *poll)
{
    free(CONTAINER_OF(poll, struct watched_socket, poll));
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *watched)
{
    (void)easy;
    struct courier *courier = context;
    struct watched_socket *socket = watched;
    if (what == CURL_POLL_REMOVE) {
        if (socket != NULL)
            uv_close((uv_handle_t *)&socket->poll, free_socket);
        return 0;
    }
    if (socket == NULL) {
        socket = NEW(struct watched_socket);
        socket->courier = courier;
        socket->fd = fd;
        uv_poll_init(courier->loop, &socket->poll, fd);
        curl_multi_assign(courier->multi, fd, socket);
    }
    return uv_poll_start(&socket->poll,
                         (what & CURL_POLL_IN ? UV_READABLE : 0) |
                             (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                         on_ready);
}

static void on_timer(uv_timer_t *timer)
{
    act(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(CURLM *multi, long timeout_ms, void *context)
{
    (void)multi;
    struct courier *courier = context;
    return timeout_ms < 0 ? uv_timer_stop(&courier->timer)
                          : uv_timer_start(&courier->timer, on_timer, (uint64_t)timeout_ms, 0);
}

struct courier *courier_new(uv_loop_t *loop, struct slice key)
{
    struct courier *courier = NEW(struct courier);
    *courier = (struct courier){.loop = loop, .key = key, .multi = curl_multi_init()};
    ASSERT(courier->multi != NULL);
    list_init(&courier->transfers);
    uv_timer_init(loop, &courier->timer);
    courier->timer.data = courier;
    curl_multi_setopt(courier->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(courier->multi, CURLMOPT_SOCKETDATA, courier);
    curl_multi_setopt(courier->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(courier->multi, CURLMOPT_TIMERDATA, courier);
    curl_multi_setopt(courier->multi, CURLMOPT_MAX_HOST_CONNECTIONS, (long)CONNECTIONS_PER_HOST);
    return courier;
}

static void add_header(struct courier *courier, struct transfer *transfer, const char *name,
                       struct slice value)
{
    courier->text.len = 0;
    buf_printf(&courier->text, "%s: %.*s", name, SLICE_ARG(value));
    transfer->headers = curl_slist_append(transfer->headers, courier->text.data);
}

static void add_headers(struct courier *courier, struct transfer *transfer,
                        const struct letter *letter)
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

    add_header(courier, transfer, "Content-Type", SLICE("application/json"));
    add_header(courier, transfer, "Idempotency-Key", letter->id);
    add_header(courier, transfer, "Webhook-Id", letter->id);
    add_header(courier, transfer, "Webhook-Timestamp", slice_of(seconds));
    add_header(courier, transfer, "Webhook-Signature", slice_of(encoded));
}

static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data;
    (void)context;
    return size * count;
}

void courier_send(struct courier *courier, const struct letter *letter)
{
    struct transfer *transfer = NEW(struct transfer);
    CURL *easy = transfer->easy = curl_easy_init();
    ASSERT(easy != NULL);
    transfer->letter = *letter;
    add_headers(courier, transfer, letter);
    curl_easy_setopt(easy, CURLOPT_URL, letter->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "hailer/" HAILER_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)letter->json.len);
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, letter->json.data);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    list_push(&courier->transfers, &transfer->link);
    curl_multi_add_handle(courier->multi, easy);
}

void courier_close(struct courier *courier)
{
    while (!list_is_empty(&courier->transfers))
        finish(courier, CONTAINER_OF(list_shift(&courier->transfers), struct transfer, link),
               ERR_UNAVAILABLE, "the server is stopping");
    curl_multi_cleanup(courier->multi);
    uv_close((uv_handle_t *)&courier->timer, NULL);
}

void courier_free(struct courier *courier)
{
    buf_fini(&courier->text);
    free(courier);
}
