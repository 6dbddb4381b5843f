#include "feed/poster.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <openssl/hmac.h>

#include "base/list.h"
#include "base/mem.h"
#include "base/system.h"

enum { TIMEOUT_MS = 15000, CONNECTIONS_PER_HOST = 64, KEY_MIN = 24, SIGNATURE_LEN = 32 };

struct poster {
    uv_loop_t *loop;
    struct slice key;
    CURLM *multi;
    uv_timer_t timer;
    struct list transfers;
    struct buf text;
};

struct transfer {
    struct list link;
    struct post post;
    CURL *easy;
    struct curl_slist *headers;
};

struct watched_socket {
    uv_poll_t poll;
    struct poster *poster;
    curl_socket_t fd;
};

enum err poster_check_url(const char *url, const char *setting, struct diag *diag)
{
    CURLU *parsed = curl_url();
    bool ok = (strncmp(url, "http://", 7) == 0 || strncmp(url, "https://", 8) == 0) &&
              curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    return ok ? OK : FAIL(diag, ERR_INVALID, "%s: expected an http:// or https:// URL", setting);
}

enum err poster_parse_secret(const char *secret, struct buf *key, struct diag *diag)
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

static void finish(struct poster *poster, struct transfer *transfer, enum err err,
                   const char *detail)
{
    struct post post = transfer->post;
    curl_multi_remove_handle(poster->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    list_remove(&transfer->link);
    free(transfer);
    post.done(post.context, err, detail);
}

static void act(struct poster *poster, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(poster->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(poster->multi, &count)) != NULL;) {
        struct transfer *transfer = NULL;
        long status = 0;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (void *)&transfer);
        curl_easy_getinfo(message->easy_handle, CURLINFO_RESPONSE_CODE, &status);
        struct diag why;
        if (message->data.result != CURLE_OK)
            diag_set(&why, "the webhook: %s", curl_easy_strerror(message->data.result));
        else
            diag_set(&why, "the webhook answered %ld", status);
        finish(poster, transfer,
               message->data.result == CURLE_OK && status / 100 == 2 ? OK : ERR_REFUSED, why.text);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const struct watched_socket *socket = CONTAINER_OF(poll, struct watched_socket, poll);
    act(socket->poster, socket->fd,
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
    struct poster *poster = context;
    struct watched_socket *socket = watched;
    if (what == CURL_POLL_REMOVE) {
        if (socket != NULL)
            uv_close((uv_handle_t *)&socket->poll, free_socket);
        return 0;
    }
    if (socket == NULL) {
        socket = NEW(struct watched_socket);
        socket->poster = poster;
        socket->fd = fd;
        uv_poll_init(poster->loop, &socket->poll, fd);
        curl_multi_assign(poster->multi, fd, socket);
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
    struct poster *poster = context;
    return timeout_ms < 0 ? uv_timer_stop(&poster->timer)
                          : uv_timer_start(&poster->timer, on_timer, (uint64_t)timeout_ms, 0);
}

struct poster *poster_new(uv_loop_t *loop, struct slice key)
{
    struct poster *poster = NEW(struct poster);
    *poster = (struct poster){.loop = loop, .key = key, .multi = curl_multi_init()};
    ASSERT(poster->multi != NULL);
    list_init(&poster->transfers);
    uv_timer_init(loop, &poster->timer);
    poster->timer.data = poster;
    curl_multi_setopt(poster->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(poster->multi, CURLMOPT_SOCKETDATA, poster);
    curl_multi_setopt(poster->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(poster->multi, CURLMOPT_TIMERDATA, poster);
    curl_multi_setopt(poster->multi, CURLMOPT_MAX_HOST_CONNECTIONS, (long)CONNECTIONS_PER_HOST);
    return poster;
}

static void add_header(struct poster *poster, struct transfer *transfer, const char *name,
                       struct slice value)
{
    poster->text.len = 0;
    buf_printf(&poster->text, "%s: %.*s", name, SLICE_ARG(value));
    transfer->headers = curl_slist_append(transfer->headers, poster->text.data);
}

static void add_headers(struct poster *poster, struct transfer *transfer, const struct post *post)
{
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%" PRId64, system_epoch_ms() / 1000);
    poster->text.len = 0;
    buf_printf(&poster->text, "%.*s.%s.", SLICE_ARG(post->id), seconds);
    buf_put(&poster->text, post->json);

    unsigned char signature[SIGNATURE_LEN];
    char encoded[3 + 2 * SIGNATURE_LEN] = "v1,";
    HMAC(EVP_sha256(), poster->key.data, (int)poster->key.len,
         (const unsigned char *)poster->text.data, poster->text.len, signature, NULL);
    EVP_EncodeBlock((unsigned char *)encoded + 3, signature, sizeof signature);

    add_header(poster, transfer, "Content-Type", SLICE("application/json"));
    add_header(poster, transfer, "Idempotency-Key", post->id);
    add_header(poster, transfer, "Webhook-Id", post->id);
    add_header(poster, transfer, "Webhook-Timestamp", slice_of(seconds));
    add_header(poster, transfer, "Webhook-Signature", slice_of(encoded));
}

static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data;
    (void)context;
    return size * count;
}

void poster_send(struct poster *poster, const struct post *post)
{
    struct transfer *transfer = NEW(struct transfer);
    CURL *easy = transfer->easy = curl_easy_init();
    ASSERT(easy != NULL);
    transfer->post = *post;
    add_headers(poster, transfer, post);
    curl_easy_setopt(easy, CURLOPT_URL, post->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "hailer/" HAILER_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)post->json.len);
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, post->json.data);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    list_push(&poster->transfers, &transfer->link);
    curl_multi_add_handle(poster->multi, easy);
}

void poster_close(struct poster *poster)
{
    while (!list_is_empty(&poster->transfers))
        finish(poster, CONTAINER_OF(list_shift(&poster->transfers), struct transfer, link),
               ERR_UNAVAILABLE, "the server is stopping");
    curl_multi_cleanup(poster->multi);
    uv_close((uv_handle_t *)&poster->timer, NULL);
}

void poster_free(struct poster *poster)
{
    buf_fini(&poster->text);
    free(poster);
}
