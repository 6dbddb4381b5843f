#include "feed/transfers.h"

#include "base/mem.h"

struct transfers {
    uv_loop_t *loop;
    CURLM *multi;
    uv_timer_t timer;
    struct list under_way;
};

struct watched_socket {
    uv_poll_t poll;
    struct transfers *transfers;
    curl_socket_t fd;
};

static void finish(struct transfers *transfers, struct transfer *transfer, enum err err,
                   const char *detail)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_multi_remove_handle(transfers->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    list_remove(&transfer->link);
    transfer->done(transfer, err, status, detail);
}

static void act(struct transfers *transfers, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(transfers->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &count)) != NULL;) {
        struct transfer *transfer = NULL;
        CURLcode result = message->data.result;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (void *)&transfer);
        finish(transfers, transfer, result == CURLE_OK ? OK : ERR_REFUSED,
               curl_easy_strerror(result));
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const struct watched_socket *socket = CONTAINER_OF(poll, struct watched_socket, poll);
    act(socket->transfers, socket->fd,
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
    struct transfers *transfers = context;
    struct watched_socket *socket = watched;
    if (what == CURL_POLL_REMOVE) {
        if (socket != NULL)
            uv_close((uv_handle_t *)&socket->poll, free_socket);
        return 0;
    }
    if (socket == NULL) {
        socket = NEW(struct watched_socket);
        socket->transfers = transfers;
        socket->fd = fd;
        uv_poll_init(transfers->loop, &socket->poll, fd);
        curl_multi_assign(transfers->multi, fd, socket);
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
    struct transfers *transfers = context;
    return timeout_ms < 0 ? uv_timer_stop(&transfers->timer)
                          : uv_timer_start(&transfers->timer, on_timer, (uint64_t)timeout_ms, 0);
}

struct transfers *transfers_new(uv_loop_t *loop, long connections_per_host)
{
    struct transfers *transfers = NEW(struct transfers);
    *transfers = (struct transfers){.loop = loop, .multi = curl_multi_init()};
    ASSERT(transfers->multi != NULL);
    list_init(&transfers->under_way);
    uv_timer_init(loop, &transfers->timer);
    transfers->timer.data = transfers;
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(transfers->multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(transfers->multi, CURLMOPT_TIMERDATA, transfers);
    curl_multi_setopt(transfers->multi, CURLMOPT_MAX_HOST_CONNECTIONS, connections_per_host);
    return transfers;
}

static void free_transfers(uv_handle_t *timer)
{
    free(timer->data);
}

void transfers_close(struct transfers *transfers)
{
    while (!list_is_empty(&transfers->under_way))
        finish(transfers, CONTAINER_OF(list_shift(&transfers->under_way), struct transfer, link),
               ERR_UNAVAILABLE, "the server is stopping");
    curl_multi_cleanup(transfers->multi);
    uv_close((uv_handle_t *)&transfers->timer, free_transfers);
}

void transfer_init(struct transfer *transfer, const char *url, long timeout_ms)
{
    CURL *easy = transfer->easy = curl_easy_init();
    ASSERT(easy != NULL);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "hailer/" HAILER_VERSION);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, timeout_ms);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* Else a time-out waits for a slow DNS. */
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
}

void transfers_start(struct transfers *transfers, struct transfer *transfer)
{
    list_push(&transfers->under_way, &transfer->link);
    curl_multi_add_handle(transfers->multi, transfer->easy);
}
