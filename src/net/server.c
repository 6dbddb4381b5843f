/* Listens, and gives each connection to the protocol that its first bytes speak. */
#include "net/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/limit_hits.h"
#include "base/log.h"
#include "net/connection.h"
#include "net/http1.h"
#include "net/http2.h"
#include "net/listener.h"
#include "net/tls.h"

enum { COMPLAINT_INTERVAL_MS = 10000 };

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
    if (server->listener == NULL && server->connection_count == 0) {
        stream_hub_release(server->hub);
        free(server);
    }
}

void connection_free(struct connection *connection)
{
    struct server *server = connection->server;
    list_remove(&connection->link);
    server->held -= connection->held;
    free(connection);
    server->connection_count--;
    free_if_unused(server);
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

static struct connection *new_connection(struct server *server, int fd)
{
    static const struct stream_handlers plain = {.received = choose_protocol,
                                                 .closed = on_closed_unused};
    static const struct stream_handlers secure = {.peek = expect_tls,
                                                  .connected = await_request,
                                                  .received = choose_protocol,
                                                  .closed = on_closed_unused};
    struct connection *connection = NEW(struct connection);
    connection->server = server;
    list_push(&server->connections, &connection->link);
    server->connection_count++;

    const struct server_options *options = &server->options;
    struct stream *stream = &connection->stream;
    stream_accept(stream, server->hub, options->tls != NULL ? &secure : &plain, fd);
    int64_t wait_ms =
        options->tls != NULL ? options->handshake_timeout_ms : options->idle_timeout_ms;
    stream_set_deadline(stream, stream_now_ms(stream) + wait_ms);
    return connection;
}

static void turn_away(struct server *server, struct connection *connection)
{
    int64_t now_ms = stream_now_ms(&connection->stream);
    if (now_ms >= server->complaint_due_ms) {
        server->complaint_due_ms = now_ms + COMPLAINT_INTERVAL_MS;
        LOG_WARN("refusing connections on %s, with %zu open: see the limit on open files",
                 server->address, server->connection_count - 1);
    }
    if (server->options.tls != NULL)
        stream_secure_for(&connection->stream, server->options.tls, NULL, "http/1.1");
    http1_turn_away(connection, 503, "the server has too many connections");
}

static size_t excess(size_t count, size_t most)
{
    return count > most ? count - most : 0;
}

/* How far past the limit a new connection is. The kernel gives out the lowest free descriptor, so
 * its number tells how many are in use, whoever uses them. */
static size_t surplus_of(const struct server *server, int fd)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    size_t usable = files.rlim_cur - MIN(files.rlim_cur / 2, SERVER_DESCRIPTORS_RESERVED);
    return MAX(excess((size_t)fd + 1, usable),
               excess(server->connection_count + 1, server->options.connections_max));
}

static void on_accepted(void *context, int fd)
{
    struct server *server = context;
    size_t surplus = surplus_of(server, fd);
    if (surplus == 0) {
        new_connection(server, fd);
        return;
    }
    limit_hit(LIMIT_CONNECTIONS);
    if (surplus <= SERVER_REFUSALS_MAX)
        turn_away(server, new_connection(server, fd));
    else
        close(fd);
}

static struct server_options with_defaults(struct server_options options)
{
    if (options.handshake_timeout_ms == 0)
        options.handshake_timeout_ms = SERVER_HANDSHAKE_TIMEOUT_MS;
    if (options.request_timeout_ms == 0)
        options.request_timeout_ms = SERVER_REQUEST_TIMEOUT_MS;
    if (options.idle_timeout_ms == 0)
        options.idle_timeout_ms = SERVER_IDLE_TIMEOUT_MS;
    if (options.held_max == 0)
        options.held_max = SERVER_HELD_MAX;
    if (options.connections_max == 0)
        options.connections_max = SIZE_MAX;
    return options;
}

enum err server_open(uv_loop_t *loop, const struct server_options *options, struct server **out,
                     struct diag *diag)
{
    struct sockaddr_storage address;
    TRY(address_parse(options->listen, &address, diag));
    struct listener *listener;
    TRY(listener_bind(loop, &address, &listener, diag));

    struct server *server = NEW(struct server);
    server->options = with_defaults(*options);
    server->hub = stream_hub_new(loop);
    list_init(&server->connections);
    list_init(&server->holders);
    server->listener = listener;
    address_format(&address, server->address);

    enum err err = listener_start(listener, on_accepted, server, diag);
    if (err == OK)
        *out = server;
    else
        server_close(server);
    return err;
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

static void close_all(struct list *connections)
{
    LIST_EACH (link, connections) {
        struct connection *connection = CONTAINER_OF(link, struct connection, link);
        if (connection->hooks != NULL && connection->hooks->say_goodbye != NULL)
            connection->hooks->say_goodbye(connection->protocol);
        stream_close(&connection->stream);
    }
}

void server_close(struct server *server)
{
    listener_close(server->listener);
    server->listener = NULL;
    close_all(&server->connections);
    close_all(&server->holders);
    free_if_unused(server);
}
