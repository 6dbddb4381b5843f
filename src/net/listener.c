#include "net/listener.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "base/mem.h"
#include "net/address.h"
#include "net/limits.h"

struct listener {
    int fd;
    uv_poll_t poll;
    uv_timer_t rest;
    void (*accepted)(void *context, int fd);
    void *context;
    bool has_complained; /* Since it last kept up with its callers. */
    char address[ADDRESS_TEXT_SIZE];
};

static void on_readable(uv_poll_t *poll, int status, int events);

static enum err cannot_listen(const char *address, int error, struct diag *diag)
{
    return FAIL(diag, ERR_UNAVAILABLE, "cannot listen on %s: %s", address, uv_strerror(-error));
}

/* Returns the socket, or -1 with errno set. [::] takes IPv4 too, whatever the system's default. */
static int bind_socket(struct sockaddr_storage *address)
{
    int fd = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int));
    if (address->ss_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){false}, sizeof(int));
    socklen_t len = sizeof *address;
    if (bind(fd, (struct sockaddr *)address, len) == 0 &&
        getsockname(fd, (struct sockaddr *)address, &len) == 0)
        return fd;
    close(fd);
    return -1;
}

enum err listener_bind(uv_loop_t *loop, struct sockaddr_storage *address, struct listener **out,
                       struct diag *diag)
{
    char wanted[ADDRESS_TEXT_SIZE];
    address_format(address, wanted);
    int fd = bind_socket(address);
    if (fd < 0)
        return cannot_listen(wanted, errno, diag);

    struct listener *listener = *out = NEW(struct listener);
    listener->fd = fd;
    address_format(address, listener->address);
    uv_poll_init(loop, &listener->poll, fd);
    uv_timer_init(loop, &listener->rest);
    listener->poll.data = listener->rest.data = listener;
    return OK;
}

static void on_rested(uv_timer_t *rest)
{
    struct listener *listener = rest->data;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
}

static void rest(struct listener *listener, int error)
{
    if (!listener->has_complained)
        LOG_ERROR("cannot accept connections on %s: %s", listener->address, uv_strerror(-error));
    listener->has_complained = true;
    uv_poll_stop(&listener->poll);
    uv_timer_start(&listener->rest, on_rested, LISTENER_REST_MS, 0);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct listener *listener = poll->data;
    for (int i = 0; i < LISTENER_ACCEPTS_PER_TURN; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            listener->accepted(listener->context, fd);
        } else if (errno == EAGAIN) {
            listener->has_complained = false;
            return;
        } else if (errno != ECONNABORTED) {
            rest(listener, errno);
            return;
        }
    }
}

enum err listener_start(struct listener *listener, void (*accepted)(void *context, int fd),
                        void *context, struct diag *diag)
{
    if (listen(listener->fd, LISTENER_BACKLOG) < 0)
        return cannot_listen(listener->address, errno, diag);
    listener->accepted = accepted;
    listener->context = context;
    uv_poll_start(&listener->poll, UV_READABLE, on_readable);
    return OK;
}

static void free_listener(uv_handle_t *rest)
{
    free(rest->data);
}

static void close_timer(uv_handle_t *poll)
{
    struct listener *listener = poll->data;
    uv_close((uv_handle_t *)&listener->rest, free_listener);
}

void listener_close(struct listener *listener)
{
    uv_timer_stop(&listener->rest);
    uv_close((uv_handle_t *)&listener->poll, close_timer);
    close(listener->fd);
}
