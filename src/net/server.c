/* Listens, and gives each connection to the protocol that its first bytes speak. */
#include "net/server.h"

#include <sys/resource.h>

#include "base/limit_hits.h"
#include "net/connection.h"
#include "net/http1.h"
#include "net/http2.h"
#include "net/tls.h"

struct slice request_header(const struct request *request, struct slice name)
{
    for (size_t i = 0; i < request->header_count; i++)
        if (slice_eq_nocase(request->headers[i].name, name))
            return slice_trim(request->headers[i].value);
    return (struct slice){0};
}

static struct slice find_item(const struct request *request, struct slice name, struct slice prefix,
                              size_t rest_max)
{
    for (size_t i = 0; i < request->header_count; i++) {
        if (!slice_eq_nocase(request->headers[i].name, name))
            continue;
        for (struct slice items = request->headers[i].value; items.len > 0;) {
            struct slice item = slice_trim(slice_cut(&items, ','));
            if (slice_take_prefix(&item, prefix) && item.len <= rest_max)
                return item;
        }
    }
    return (struct slice){0};
}

struct slice request_item_after(const struct request *request, struct slice name,
                                struct slice prefix)
{
    return find_item(request, name, prefix, SIZE_MAX);
}

bool request_lists(const struct request *request, struct slice name, struct slice item)
{
    return find_item(request, name, item, 0).data != NULL;
}

struct slice server_date(struct server *server)
{
    time_t now_s = time(NULL);
    if (now_s != server->date_s) {
        struct tm utc;
        server->date_s = now_s;
        strftime(server->date, sizeof server->date, "%a, %d %b %Y %T GMT", gmtime_r(&now_s, &utc));
    }
    return (struct slice){server->date, sizeof server->date - 1};
}

static void free_if_unused(struct server *server)
{
    if (!server->has_listener && server->connection_count == 0) {
        stream_hub_release(server->hub);
        free(server);
    }
}

void connection_free(struct connection *connection)
{
    struct server *server = connection->server;
    list_remove(&connection->link);
    free(connection);
    server->connection_count--;
    free_if_unused(server);
}

void connection_set_deadline(struct connection *connection, int64_t request_start_ms, bool is_busy)
{
    const struct server_options *options = &connection->server->options;
    int64_t deadline_ms = TIME_NEVER;
    if (request_start_ms != TIME_NEVER)
        deadline_ms = request_start_ms + options->request_timeout_ms;
    else if (!is_busy)
        deadline_ms = stream_now_ms(&connection->stream) + options->idle_timeout_ms;
    stream_set_deadline(&connection->stream, deadline_ms);
}

static size_t choose_protocol(struct stream *stream, char *bytes, size_t len)
{
    if (memcmp(bytes, NGHTTP2_CLIENT_MAGIC, MIN(len, NGHTTP2_CLIENT_MAGIC_LEN)) != 0)
        http1_start(connection_of(stream));
    else if (len >= NGHTTP2_CLIENT_MAGIC_LEN)
        http2_start(connection_of(stream));
    return 0;
}

static void on_closed_unused(struct stream *stream, int status)
{
    (void)status;
    connection_free(connection_of(stream));
}

static void await_request(struct stream *stream)
{
    connection_set_deadline(connection_of(stream), TIME_NEVER, false);
}

/* A session is made only now, so that a silent connection costs none. */
static void expect_tls(struct stream *stream, struct slice first)
{
    struct connection *connection = connection_of(stream);
    if (tls_is_opening(first))
        stream_secure(stream, connection->server->options.tls, NULL);
    else
        http1_turn_away(connection, 400, "this port speaks TLS: use https:// or wss://");
}

static void accept_on(struct server *server, struct connection *connection)
{
    static const struct stream_handlers plain = {.received = choose_protocol,
                                                 .closed = on_closed_unused};
    static const struct stream_handlers secure = {.peek = expect_tls,
                                                  .connected = await_request,
                                                  .received = choose_protocol,
                                                  .closed = on_closed_unused};
    const struct server_options *options = &server->options;
    struct stream *stream = &connection->stream;
    stream_accept(stream, server->hub, options->tls != NULL ? &secure : &plain,
                  (uv_stream_t *)&server->listener);
    int64_t wait_ms =
        options->tls != NULL ? options->handshake_timeout_ms : options->idle_timeout_ms;
    stream_set_deadline(stream, stream_now_ms(stream) + wait_ms);
}

static void refuse_surplus(struct server *server, struct connection *connection)
{
    limit_hit(LIMIT_CONNECTIONS);
    if (server->connection_count - server->options.connections_max > SERVER_REFUSALS_MAX) {
        stream_abort(&connection->stream, UV_EMFILE);
        return;
    }
    if (server->options.tls != NULL)
        stream_secure_for(&connection->stream, server->options.tls, NULL, "http/1.1");
    http1_turn_away(connection, 503, "the server has too many connections");
}

static void on_connection(uv_stream_t *listener, int status)
{
    /* Out of descriptors, libuv itself drops those who wait, by means of one that it keeps. */
    if (status < 0)
        return;

    struct server *server = listener->data;
    struct connection *connection = NEW(struct connection);
    connection->server = server;
    list_push(&server->connections, &connection->link);
    accept_on(server, connection);
    if (++server->connection_count > server->options.connections_max)
        refuse_surplus(server, connection);
}

static size_t affordable_connections(void)
{
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) < 0)
        return SIZE_MAX;
    return descriptors.rlim_cur - MIN(descriptors.rlim_cur / 2, SERVER_DESCRIPTORS_RESERVED);
}

static struct server_options with_defaults(struct server_options options)
{
    if (options.handshake_timeout_ms == 0)
        options.handshake_timeout_ms = SERVER_HANDSHAKE_TIMEOUT_MS;
    if (options.request_timeout_ms == 0)
        options.request_timeout_ms = SERVER_REQUEST_TIMEOUT_MS;
    if (options.idle_timeout_ms == 0)
        options.idle_timeout_ms = SERVER_IDLE_TIMEOUT_MS;
    if (options.connections_max == 0)
        options.connections_max = affordable_connections();
    return options;
}

/* Returns a libuv error, or sets `*address` to what was bound. */
static int listen_on(uv_tcp_t *listener, struct sockaddr_storage *address)
{
    int len = sizeof *address;
    int status = uv_tcp_bind(listener, (const struct sockaddr *)address, 0);
    if (status == 0)
        status = uv_listen((uv_stream_t *)listener, SERVER_LISTEN_BACKLOG, on_connection);
    if (status == 0)
        status = uv_tcp_getsockname(listener, (struct sockaddr *)address, &len);
    return status;
}

enum err server_open(uv_loop_t *loop, const struct server_options *options, struct server **out,
                     struct diag *diag)
{
    struct sockaddr_storage address;
    TRY(address_parse(options->listen, &address, diag));

    struct server *server = NEW(struct server);
    server->options = with_defaults(*options);
    server->hub = stream_hub_new(loop);
    list_init(&server->connections);
    uv_tcp_init(loop, &server->listener);
    server->listener.data = server;
    server->has_listener = true;

    int status = listen_on(&server->listener, &address);
    if (status < 0) {
        server_close(server);
        return FAIL(diag, ERR_UNAVAILABLE, "cannot listen on %s: %s", options->listen,
                    uv_strerror(status));
    }
    address_format(&address, server->address);
    *out = server;
    return OK;
}

const char *server_address(const struct server *server)
{
    return server->address;
}

void server_renew_tls(struct server *server, struct tls *tls)
{
    ASSERT(server->options.tls != NULL && tls != NULL);
    server->options.tls = tls;
}

static void on_listener_closed(uv_handle_t *listener)
{
    struct server *server = listener->data;
    server->has_listener = false;
    free_if_unused(server);
}

void server_close(struct server *server)
{
    uv_close((uv_handle_t *)&server->listener, on_listener_closed);
    LIST_EACH (link, &server->connections) {
        struct connection *connection = CONTAINER_OF(link, struct connection, link);
        if (connection->say_goodbye != NULL)
            connection->say_goodbye(connection->protocol);
        stream_close(&connection->stream);
    }
}
