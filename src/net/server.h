/* One port that speaks HTTP/1.1, HTTP/2, gRPC and WebSocket, on the caller's event loop.
 *
 * Handlers see the same request whichever HTTP carried it. Nothing here calls back from inside a
 * call that the application made: output is gathered and written once per turn of the loop. */
#pragma once

#include <uv.h>

#include "base/buf.h"
#include "base/error.h"
#include "net/address.h"
#include "net/grpc.h"
#include "net/limits.h"

/* One request and its reply. The application must end it, now or later, with exactly one of
 * exchange_reply(), exchange_reply_grpc(), exchange_end() or exchange_upgrade(). It stays valid
 * until then even if the client has gone, and even after server_close(). */
struct exchange;

/* Borrowed, until the handler returns. */
struct request {
    struct slice method; /* HEAD arrives as GET, and its reply loses the body. */
    struct slice path;   /* Still percent-encoded. */
    struct slice query;  /* After the '?'. */
    struct slice body;   /* For gRPC, the one message without its prefix. */
    bool is_grpc;
    bool wants_websocket;
    const struct header *headers;
    size_t header_count;
};

struct header {
    struct slice name, value;
};

/* `name` is in lower case. HTTP/2's :authority is found as "host". `data` is NULL if absent. */
struct slice request_header(const struct request *request, struct slice name);

/* For a header that lists things with commas, on however many lines: what follows `prefix` in the
 * first item that starts with it. `data` is NULL if none does. */
struct slice request_item_after(const struct request *request, struct slice name,
                                struct slice prefix);

/* Whether such a header lists exactly `item`. */
bool request_lists(const struct request *request, struct slice name, struct slice item);

struct tls;

struct server_options {
    const char *listen; /* HOST:PORT, or [HOST]:PORT. Port 0 takes any. */
    void (*handle)(void *context, struct exchange *exchange, const struct request *request);
    void *context;
    struct tls *tls; /* Borrowed, from tls_new_server(). NULL for plaintext. */
    /* Zero takes the default: see limits.h. */
    int64_t handshake_timeout_ms, request_timeout_ms, idle_timeout_ms;
    size_t held_max;
    size_t connections_max; /* By default, only RLIMIT_NOFILE limits them. */
};

struct server;
enum err server_open(uv_loop_t *loop, const struct server_options *options, struct server **out,
                     struct diag *diag);

/* HOST:PORT as bound. */
const char *server_address(const struct server *server);

/* Replaces the options' `tls`, for handshakes from now on. Open connections carry on. */
void server_renew_tls(struct server *server, struct tls *tls);

/* Stops listening, writes what it can of the replies already given, and closes every connection.
 * The server frees itself as the loop runs on. */
void server_close(struct server *server);

/* Adds a header to whatever ends the exchange: a reply, a refusal, a stream, a gRPC status or an
 * upgrade, which is how a WebSocket's subprotocol is chosen. Copies both. A value that is empty or
 * has a control character is left out, so it may come from the client. */
void exchange_add_header(struct exchange *exchange, struct slice name, struct slice value);

struct reply {
    int status;
    struct slice content_type;
    struct header extra; /* Location, Retry-After or Allow, say. Optional, and not escaped. */
    struct slice body;   /* Copied. */
};

void exchange_reply(struct exchange *exchange, const struct reply *reply);

/* Replies with application/problem+json; 429 and 503 carry Retry-After. A gRPC call gets the
 * matching status code instead, with `detail` as its message (404 and 501 are UNIMPLEMENTED). */
void exchange_refuse(struct exchange *exchange, int status, const char *detail);

/* Replies to a gRPC call with one encoded message and status OK. Each message of a dialogue (see
 * grpc.h) comes as a request of its own: a reply from inside the handler lets the next one come. */
void exchange_reply_grpc(struct exchange *exchange, struct slice message);

/* For a client's fault whose code no HTTP status stands for. `detail` is UTF-8. */
void exchange_refuse_grpc(struct exchange *exchange, enum grpc_status status, const char *detail);

/* Calls `gone` once, if the client leaves or the server closes before the exchange has ended.
 * The application still has to end it. An HTTP/1.1 client that only stops sending may still be
 * reading: that counts as leaving a streamed reply, but not one that is yet to begin. */
void exchange_watch(struct exchange *exchange, void (*gone)(void *context), void *context);

/* For those who start to watch after the handler has returned, and may have missed the call. */
bool exchange_is_gone(const struct exchange *exchange);

/* A streamed 200: begin, write any number of times, end. */
void exchange_begin(struct exchange *exchange, struct slice content_type);
void exchange_write(struct exchange *exchange, struct slice bytes);
void exchange_end(struct exchange *exchange);

/* Bytes written to the stream that the kernel has not taken yet. */
size_t exchange_backlog(const struct exchange *exchange);

/* A WebSocket is valid from exchange_upgrade() until `closed` returns. */
struct websocket;

struct websocket_handlers {
    void (*message)(void *context, struct slice text); /* One whole message in UTF-8, borrowed. */
    void (*closed)(void *context);                     /* Once, whatever the cause. */
};

/* Ends an exchange that wants_websocket, from inside the handler. `handlers` must outlive it. */
struct websocket *exchange_upgrade(struct exchange *exchange,
                                   const struct websocket_handlers *handlers, void *context);

/* Sends one text message. A peer that lets too much pile up is disconnected. */
void websocket_send(struct websocket *socket, struct slice text);

/* Bytes sent that the kernel has not taken yet. */
size_t websocket_backlog(const struct websocket *socket);

/* No more messages arrive, and `closed` runs before the loop next blocks. */
void websocket_close(struct websocket *socket, uint16_t code, const char *reason);
