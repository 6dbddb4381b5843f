#include "feed/transfers.h"

#include "base/macros.h"
#include "base/mem.h"

enum { CONNECTIONS_PER_HOST = 64 };

struct watched_socket {
    uv_poll_t poll;
    struct transfers *transfers;
    curl_socket_t fd;
};

static void finish(struct transfers *transfers, struct transfer *transfer, CURLcode code)
{
    curl_multi_remove_handle(transfers->multi, transfer->easy);
    list_remove(&transfer->link);
    transfer->done(transfer, code);
}

static void act(struct transfers *transfers, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(transfers->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(transfers->multi, &count)) != NULL;) {
        struct transfer *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (void *)&transfer);
        finish(transfers, transfer, message->data.result);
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
        uv_poll_init(transfers->timer.loop, &socket->poll, fd);
        curl_multi_assign(transfers->multi, fd, socket);
    }
    return uv_poll_start(&socket->poll,
                         (what & CURL_POLL_IN ? UV_READABLE : 0) |
                             (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                         on_ready);
}

static void on_timer(uv_timer_t *timer)
{
    act(CONTAINER_OF(timer, struct transfers, timer), CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(CURLM *multi, long timeout_ms, void *context)
{
    (void)multi;
    struct transfers *transfers = context;
    return timeout_ms < 0 ? uv_timer_stop(&transfers->timer)
                          : uv_timer_start(&transfers->timer, on_timer, (uint64_t)timeout_ms, 0);
}

void transfers_init(struct transfers *transfers, uv_loop_t *loop)
{
    CURLM *multi = transfers->multi = curl_multi_init();
    ASSERT(multi != NULL);
    list_init(&transfers->running);
    uv_timer_init(loop, &transfers->timer);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, transfers);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, transfers);
    curl_multi_setopt(multi, CURLMOPT_MAX_HOST_CONNECTIONS, (long)CONNECTIONS_PER_HOST);
}

void transfers_start(struct transfers *transfers, struct transfer *transfer)
{
    curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
    list_push(&transfers->running, &transfer->link);
    curl_multi_add_handle(transfers->multi, transfer->easy);
}

void transfers_close(struct transfers *transfers)
{
    while (!list_is_empty(&transfers->running))
        finish(transfers, CONTAINER_OF(list_shift(&transfers->running), struct transfer, link),
               TRANSFER_STOPPED);
    curl_multi_cleanup(transfers->multi);
    uv_close((uv_handle_t *)&transfers->timer, NULL);
}
