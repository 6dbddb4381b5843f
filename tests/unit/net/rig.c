#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

static const uint64_t patience_ns = 30e9;

struct slice rig_filler(size_t len)
{
    static char filler[2 * SERVER_BODY_MAX];
    assert_true(len <= sizeof filler);
    if (filler[0] == '\0')
        memset(filler, 'x', sizeof filler);
    return (struct slice){filler, len};
}

static void on_gone(void *context)
{
    ((struct rig *)context)->gone_count++;
}

static void on_message(void *context, struct slice text)
{
    websocket_send(((struct rig *)context)->socket, text);
}

static void on_socket_closed(void *context)
{
    struct rig *rig = context;
    rig->socket = NULL;
    rig->closed_count++;
}

static void hold(struct rig *rig, struct exchange *exchange)
{
    *VEC_PUSH(&rig->held) = exchange;
    exchange_watch(exchange, on_gone, rig);
}

static void answer(struct exchange *exchange, const struct request *request)
{
    struct slice body = request->body.len > 0 ? request->body : request->query;
    if (slice_eq(request->path, SLICE("/big")))
        body = rig_filler(RIG_BIG_LEN);
    else if (slice_eq(request->path, SLICE("/header")))
        body = request_header(request, request->query);
    else if (slice_eq(request->path, SLICE("/slow")))
        uv_sleep(1);

    if (request->is_grpc)
        exchange_reply_grpc(exchange, body);
    else
        exchange_reply(exchange, &(struct reply){.status = 200, .body = body});
}

static void handle(void *context, struct exchange *exchange, const struct request *request)
{
    static const struct websocket_handlers echo = {on_message, on_socket_closed};
    struct rig *rig = context;
    rig->request_count++;
    if (request->wants_websocket) {
        rig->socket = exchange_upgrade(exchange, &echo, rig);
    } else if (slice_eq(request->path, SLICE("/hold"))) {
        hold(rig, exchange);
    } else if (slice_eq(request->path, SLICE("/stream"))) {
        exchange_begin(exchange, SLICE("text/event-stream"));
        hold(rig, exchange);
    } else if (slice_eq(request->path, SLICE("/refuse"))) {
        struct buf detail = {0};
        buf_printf(&detail, "%.*s", SLICE_ARG(request->body));
        exchange_refuse(exchange, 503, detail.data);
        buf_fini(&detail);
    } else {
        answer(exchange, request);
    }
}

struct exchange *rig_take(struct rig *rig, size_t index)
{
    RIG_UNTIL(rig, rig->held.len > index);
    struct exchange *exchange = rig->held.items[index];
    rig->held.items[index] = NULL;
    return exchange;
}

void rig_hang_up(struct rig *rig)
{
    if (rig->client.fd >= 0)
        close(rig->client.fd);
    buf_fini(&rig->client.unsent);
    buf_fini(&rig->client.received);
    rig->client = (struct rig_client){.fd = -1};
}

void rig_connect(struct rig *rig)
{
    rig_hang_up(rig);
    struct sockaddr_storage address;
    assert_int_equal(address_parse(server_address(rig->server), &address, NULL), OK);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    ASSERT(fd >= 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), 0);
    assert_int_equal(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
    rig->client.fd = fd;
    *buf_reserve(&rig->client.received, 1) = '\0';
}

static void write_some(struct rig_client *client)
{
    if (client->fd < 0 || client->unsent.len == 0)
        return;
    ssize_t len = send(client->fd, client->unsent.data, client->unsent.len, MSG_NOSIGNAL);
    if (len > 0)
        buf_consume(&client->unsent, (size_t)len);
    else
        client->was_reset |= errno != EAGAIN;
}

static void read_some(struct rig_client *client)
{
    enum { READ_MAX = 1 << 20 };
    if (client->fd < 0 || client->is_deaf)
        return;
    ssize_t len = recv(client->fd, buf_reserve(&client->received, READ_MAX), READ_MAX, 0);
    client->was_reset |= len < 0 && errno != EAGAIN;
    client->has_ended |= len == 0 || client->was_reset;
    client->received.len += (size_t)MAX(len, 0);
    client->received.data[client->received.len] = '\0';
}

void rig_turn(struct rig *rig)
{
    write_some(&rig->client);
    uv_run(&rig->loop, UV_RUN_NOWAIT);
    read_some(&rig->client);
}

void rig_send(struct rig *rig, struct slice bytes)
{
    buf_put(&rig->client.unsent, bytes);
    rig_turn(rig);
}

void rig_wait(struct rig *rig, uint64_t start_ns, const char *condition)
{
    if (uv_hrtime() - start_ns > patience_ns)
        fail_msg("never %s; received \"%.300s\"", condition,
                 rig->client.fd >= 0 ? rig->client.received.data : "");
    rig_turn(rig);
}

void rig_run_ms(struct rig *rig, int64_t ms)
{
    for (int64_t i = 0; i < ms; i++) {
        rig_turn(rig);
        uv_sleep(1);
    }
}

void rig_expect(struct rig *rig, const char *text)
{
    struct buf *received = &rig->client.received;
    const char *found;
    for (uint64_t start_ns = uv_hrtime();
         (found = memmem(received->data, received->len, text, strlen(text))) == NULL;)
        rig_wait(rig, start_ns, text);
    buf_consume(received, (size_t)(found - received->data) + strlen(text));
    received->data[received->len] = '\0';
}

void rig_stop(struct rig *rig)
{
    if (rig->server != NULL)
        server_close(rig->server);
    rig->server = NULL;
    uv_run(&rig->loop, UV_RUN_DEFAULT);
}

void rig_restart(struct rig *rig, struct server_options options)
{
    rig_stop(rig);
    options.listen = "127.0.0.1:0";
    options.handle = handle;
    options.context = rig;
    assert_int_equal(server_open(&rig->loop, &options, &rig->server, NULL), OK);
    rig_connect(rig);
}

int rig_setup(void **state)
{
    struct rig *rig = *state = NEW(struct rig);
    rig->client.fd = -1;
    assert_int_equal(uv_loop_init(&rig->loop), 0);
    rig_restart(rig, (struct server_options){0});
    return 0;
}

int rig_teardown(void **state)
{
    struct rig *rig = *state;
    rig_stop(rig);
    rig_hang_up(rig);
    for (size_t i = 0; i < rig->held.len; i++)
        if (rig->held.items[i] != NULL)
            exchange_end(rig->held.items[i]);
    int status = uv_loop_close(&rig->loop);
    free(rig->held.items);
    free(rig);
    return status;
}
