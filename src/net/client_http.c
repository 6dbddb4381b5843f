#include "net/client_http.h"

#include <llhttp.h>

struct http_client {
    struct stream_hub *hub;
    struct endpoint endpoint;
    struct stream stream;
    llhttp_t parser;
    struct list calls; /* In the order of their replies. */
    struct buf body;
    int failure; /* Why we closed the stream, if we did. */
    bool has_stream;
    bool is_abandoned; /* Freed by its owner, and waiting for the stream to close. */
};

static struct http_call *first_call(const struct http_client *client)
{
    return CONTAINER_OF(client->calls.next, struct http_call, link);
}

static bool is_streamed(const struct http_client *client)
{
    return first_call(client)->streamed != NULL && client->parser.status_code == HTTP_STATUS_OK;
}

static int on_headers(llhttp_t *parser)
{
    struct http_client *client = parser->data;
    if (list_is_empty(&client->calls))
        return -1;
    client->body.len = 0;
    if (is_streamed(client))
        first_call(client)->streamed(first_call(client), (struct slice){0});
    return 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t len)
{
    struct http_client *client = parser->data;
    if (is_streamed(client))
        first_call(client)->streamed(first_call(client), (struct slice){bytes, len});
    else
        buf_put(&client->body, (struct slice){bytes, len});
    return client->body.len <= HTTP_CLIENT_BODY_MAX ? 0 : -1;
}

static int on_reply(llhttp_t *parser)
{
    struct http_client *client = parser->data;
    if (parser->status_code < HTTP_STATUS_OK) /* The real reply is still to come. */
        return 0;
    struct http_call *call = first_call(client);
    list_remove(&call->link);
    call->done(call, parser->status_code, buf_slice(&client->body));
    return 0;
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct http_client *client = CONTAINER_OF(stream, struct http_client, stream);
    if (llhttp_execute(&client->parser, bytes, len) != HPE_OK) {
        client->failure = UV_EPROTO;
        stream_close(stream);
    }
    return len;
}

/* A body of no stated length ends with the connection. */
static void on_ended(struct stream *stream)
{
    llhttp_finish(&CONTAINER_OF(stream, struct http_client, stream)->parser);
    stream_close(stream);
}

/* Calls that the callbacks make belong to the next connection, and are left alone. */
static void fail_calls(struct http_client *client, int status, const char *trouble)
{
    const struct list *last = client->calls.prev;
    for (bool is_last = list_is_empty(&client->calls); !is_last;) {
        struct http_call *call = CONTAINER_OF(list_shift(&client->calls), struct http_call, link);
        is_last = &call->link == last;
        call->done(call, status, slice_of(trouble));
    }
}

static void on_closed(struct stream *stream, int status)
{
    struct http_client *client = CONTAINER_OF(stream, struct http_client, stream);
    client->has_stream = false;
    if (client->is_abandoned)
        free(client);
    else if (status < 0)
        fail_calls(client, status, stream_trouble(stream));
    else
        fail_calls(client, client->failure, uv_strerror(client->failure));
}

static void dial(struct http_client *client)
{
    static const llhttp_settings_t settings = {
        .on_headers_complete = on_headers, .on_body = on_body, .on_message_complete = on_reply};
    static const struct stream_handlers handlers = {
        .received = on_received, .ended = on_ended, .closed = on_closed};

    llhttp_init(&client->parser, HTTP_RESPONSE, &settings);
    client->parser.data = client;
    client->failure = UV_ECONNRESET;
    client->has_stream = true;
    endpoint_dial(&client->endpoint, "http/1.1", &client->stream, client->hub, &handlers);
}

struct http_client *http_client_new(struct stream_hub *hub, const struct endpoint *endpoint)
{
    struct http_client *client = NEW(struct http_client);
    client->hub = hub;
    client->endpoint = *endpoint;
    list_init(&client->calls);
    return client;
}

void http_client_free(struct http_client *client)
{
    client->is_abandoned = true;
    fail_calls(client, UV_ECANCELED, uv_strerror(UV_ECANCELED));
    buf_fini(&client->body);
    if (client->has_stream)
        stream_close(&client->stream);
    else
        free(client);
}

void http_client_send(struct http_client *client, const struct http_request *request,
                      struct http_call *call)
{
    ASSERT(!client->is_abandoned);
    if (!client->has_stream)
        dial(client);
    list_push(&client->calls, &call->link);

    struct buf *out = stream_output(&client->stream);
    buf_put(out, request->method);
    buf_put_char(out, ' ');
    buf_put(out, request->target);
    buf_put(out, SLICE(" HTTP/1.1\r\nHost: "));
    buf_put(out, slice_of(client->endpoint.authority));
    if (client->endpoint.authorization.len > 0) {
        buf_put(out, SLICE("\r\nAuthorization: "));
        buf_put(out, buf_slice(&client->endpoint.authorization));
    }
    buf_put(out, SLICE("\r\nContent-Length: "));
    buf_put_int(out, (int64_t)request->body.len);
    buf_put(out, SLICE("\r\n"));
    buf_put(out, request->headers);
    buf_put(out, SLICE("\r\n"));
    buf_put(out, request->body);
}
