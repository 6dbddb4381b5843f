#include "net/connection.h"

#include "base/limit_hits.h"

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

/* Memory */

static void set_held(struct connection *connection, size_t held)
{
    struct server *server = connection->server;
    if ((held > 0) != (connection->held > 0)) {
        list_remove(&connection->link);
        list_push(held > 0 ? &server->holders : &server->connections, &connection->link);
    }
    server->held = server->held - connection->held + held;
    connection->held = held;
}

/* A client that is not reading cannot be told why. */
static void evict(struct connection *connection)
{
    limit_hit(LIMIT_BUFFERS);
    set_held(connection, 0);
    if (stream_backlog(&connection->stream) > 0 ||
        !connection->hooks->refuse_unfinished(connection->protocol))
        stream_abort(&connection->stream, UV_ENOBUFS);
}

/* Refusing the newest would let a few stalled clients lock everyone else out. One that makes
 * progress is soon down to nothing, and so seldom the oldest. */
void connection_weigh(struct stream *stream)
{
    struct connection *connection = connection_of(stream);
    struct server *server = connection->server;
    set_held(connection, stream_held(stream) + connection->hooks->held(connection->protocol));
    while (server->held > server->options.held_max)
        evict(CONTAINER_OF(server->holders.next, struct connection, link));
}
