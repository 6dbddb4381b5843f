/* All that a client sends on one connection: HTTP/1.1, a WebSocket, or HTTP/2 and gRPC. Each part
 * arrives by itself, through a socket pair. The application echoes. */
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"
#include "net/listener.h"
#include "net/server.h"

enum { TURNS_PER_PART = 3 };

static uv_loop_t loop;
static int client, accepted_fd;
static VEC(struct exchange *) waiting; /* For the end of the part. */
static VEC(struct exchange *) streams; /* For the end of the input. */

STAND_IN(bind_nothing, listener_bind);
enum err bind_nothing(uv_loop_t *unused, struct sockaddr_storage *address, struct listener **out,
                      struct diag *diag)
{
    (void)address, (void)diag;
    *out = (struct listener *)unused; /* Anything but NULL. */
    return OK;
}

STAND_IN(accept_pair, listener_start);
enum err accept_pair(struct listener *listener, void (*accepted)(void *context, int fd),
                     void *context, struct diag *diag)
{
    (void)listener, (void)diag;
    accepted(context, accepted_fd);
    return OK;
}

STAND_IN(close_nothing, listener_close);
void close_nothing(struct listener *listener)
{
    (void)listener;
}

static void echo_message(void *context, struct slice text)
{
    ASSERT(slice_is_utf8(text));
    websocket_send(*(struct websocket **)context, text);
}

static void upgrade(struct exchange *exchange)
{
    static const struct websocket_handlers handlers = {echo_message, free};
    struct websocket **socket = NEW(struct websocket *);
    *socket = exchange_upgrade(exchange, &handlers, (void *)socket);
}

/* The path's last letter can put the reply off. */
static void handle(void *context, struct exchange *exchange, const struct request *request)
{
    (void)context;
    int letter = request->path.len > 0 ? request->path.data[request->path.len - 1] : 0;
    exchange_add_header(exchange, SLICE("Echo"), request_header(request, SLICE("host")));
    if (request->wants_websocket) {
        upgrade(exchange);
    } else if (letter == 'w') {
        *VEC_PUSH(&waiting) = exchange;
    } else if (request->is_grpc) {
        exchange_reply_grpc(exchange, request->body);
    } else if (letter == 's') {
        exchange_begin(exchange, SLICE("text/plain"));
        *VEC_PUSH(&streams) = exchange;
    } else {
        exchange_reply(exchange, &(struct reply){200, SLICE("text/plain"), .body = request->body});
    }
}

static void refuse_waiting(void)
{
    while (waiting.len > 0)
        exchange_refuse(waiting.items[--waiting.len], 503, "too late");
}

static void send_part(struct slice part)
{
    char replies[4096];
    for (size_t i = 0; i < streams.len; i++)
        exchange_write(streams.items[i], part);
    refuse_waiting();
    send(client, part.data, part.len, MSG_NOSIGNAL);
    for (int turn = 0; turn < TURNS_PER_PART; turn++)
        uv_run(&loop, UV_RUN_NOWAIT);
    while (read(client, replies, sizeof replies) > 0)
        continue;
}

FUZZ(input)
{
    int pair[2];
    struct server *server;
    struct server_options options = {"127.0.0.1:0", handle, .held_max = 1 << 17};
    ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    client = pair[0];
    accepted_fd = pair[1];
    uv_loop_init(&loop);
    ASSERT(server_open(&loop, &options, &server, NULL) == OK);

    for_each_part(input, send_part);
    if (input.len % 2 == 0) {
        shutdown(client, SHUT_WR);
        send_part(SLICE(""));
    }
    server_close(server);
    close(client);
    uv_run(&loop, UV_RUN_DEFAULT);
    refuse_waiting();
    while (streams.len > 0)
        exchange_end(streams.items[--streams.len]);
    ASSERT(uv_loop_close(&loop) == 0);
}
