#include "net/client_grpc.h"

#include <nghttp2/nghttp2.h>

#include "base/url.h"

/* More output than this waits in the calls, where it is not copied about. */
enum { BACKLOG_MAX = 256 << 10 };

struct call {
    struct list link;
    const char *method;
    struct buf request, reply, complaint;
    size_t request_sent;
    enum grpc_status status;
    grpc_done *done;
    void *context;
};

struct grpc_client {
    struct stream_hub *hub;
    struct endpoint endpoint;
    struct stream stream;
    nghttp2_session *session; /* NULL while there is no stream. */
    struct list waiting, submitted;
    /* nghttp2 would interleave requests, and let a short one overtake; so it gets one at a time. */
    const struct call *uploading;
    bool is_abandoned; /* Freed by its owner, and waiting for the stream to close. */
};

static void end_call(struct call *call, enum grpc_status status, struct slice reply)
{
    call->done(call->context, status, reply);
    buf_fini(&call->request);
    buf_fini(&call->reply);
    buf_fini(&call->complaint);
    free(call);
}

/* Calls that the callbacks make belong to the next connection, and are left alone. */
static void fail_calls(struct grpc_client *client, const char *trouble)
{
    list_splice(&client->submitted, &client->waiting);
    client->uploading = NULL;
    while (!list_is_empty(&client->submitted))
        end_call(CONTAINER_OF(list_shift(&client->submitted), struct call, link), GRPC_UNAVAILABLE,
                 slice_of(trouble));
}

/* Receiving */

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_len, const uint8_t *value, size_t value_len, uint8_t flags,
                     void *context)
{
    (void)flags, (void)context;
    struct call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    struct slice key = {(const char *)name, name_len}, text = {(const char *)value, value_len};
    uint64_t status;
    if (call == NULL)
        return 0;
    if (slice_eq(key, SLICE("grpc-status")) && slice_to_u64(text, &status) &&
        status <= GRPC_UNAUTHENTICATED)
        call->status = (enum grpc_status)status;
    else if (slice_eq(key, SLICE("grpc-message")) && call->complaint.len == 0)
        buf_put(&call->complaint, text);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t len, void *context)
{
    (void)flags, (void)context;
    struct call *call = nghttp2_session_get_stream_user_data(session, id);
    if (call == NULL || call->reply.len + len > GRPC_PREFIX_LEN + GRPC_CLIENT_REPLY_MAX)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    buf_put(&call->reply, (struct slice){(const char *)bytes, len});
    return 0;
}

static void end_with_complaint(struct call *call)
{
    struct arena arena = {0};
    struct slice words;
    if (!url_decode(buf_slice(&call->complaint), false, &arena, &words))
        words = buf_slice(&call->complaint);
    end_call(call, call->status, words);
    arena_fini(&arena);
}

static int on_call_closed(nghttp2_session *session, int32_t id, uint32_t error, void *context)
{
    struct grpc_client *client = context;
    struct call *call = nghttp2_session_get_stream_user_data(session, id);
    struct slice message;
    if (call == NULL)
        return 0;
    list_remove(&call->link);
    if (client->uploading == call)
        client->uploading = NULL;

    if (call->status == GRPC_UNKNOWN && error != NGHTTP2_NO_ERROR)
        end_call(call, GRPC_UNAVAILABLE, slice_of(nghttp2_http2_strerror(error)));
    else if (call->status != GRPC_OK)
        end_with_complaint(call);
    else if (grpc_unframe(buf_slice(&call->reply), GRPC_CLIENT_REPLY_MAX, &message) != GRPC_WHOLE)
        end_call(call, GRPC_INTERNAL, SLICE("the reply is not one plain message"));
    else
        end_call(call, GRPC_OK, message);
    return 0;
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct grpc_client *client = CONTAINER_OF(stream, struct grpc_client, stream);
    if (nghttp2_session_mem_recv(client->session, (const uint8_t *)bytes, len) < 0)
        stream_close(stream);
    stream_schedule(stream);
    return len;
}

/* Sending */

static ssize_t read_request(nghttp2_session *session, int32_t id, uint8_t *out, size_t room,
                            uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)session, (void)id;
    struct grpc_client *client = context;
    struct call *call = source->ptr;
    size_t len = MIN(room, call->request.len - call->request_sent);
    memcpy(out, call->request.data + call->request_sent, len);
    call->request_sent += len;
    if (call->request_sent == call->request.len) {
        *flags |= NGHTTP2_DATA_FLAG_EOF;
        client->uploading = NULL;
        buf_fini(&call->request);
    }
    return (ssize_t)len;
}

static nghttp2_nv field(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

/* Hands nghttp2 the next call, if it is ready for one. False if the connection is used up. */
static bool submit_next(struct grpc_client *client)
{
    if (client->uploading != NULL || list_is_empty(&client->waiting))
        return true;
    struct call *call = CONTAINER_OF(list_shift(&client->waiting), struct call, link);
    list_push(&client->submitted, &call->link);
    client->uploading = call;

    bool has_token = client->endpoint.authorization.len > 0;
    const nghttp2_nv fields[] = {
        field(":method", "POST"),
        field(":scheme", client->endpoint.tls != NULL ? "https" : "http"),
        field(":authority", client->endpoint.authority),
        field(":path", call->method),
        field("content-type", "application/grpc"),
        field("te", "trailers"),
        field("authorization", has_token ? client->endpoint.authorization.data : ""),
    };
    nghttp2_data_provider body = {.source.ptr = call, .read_callback = read_request};
    return nghttp2_submit_request(client->session, NULL, fields, ARRAY_LEN(fields) - !has_token,
                                  &body, call) > 0;
}

static bool on_flush(struct stream *stream)
{
    struct grpc_client *client = CONTAINER_OF(stream, struct grpc_client, stream);
    while (stream->phase == STREAM_OPEN) {
        if (stream_backlog(stream) > BACKLOG_MAX)
            return true;
        const uint8_t *bytes = NULL;
        ssize_t len = submit_next(client) ? nghttp2_session_mem_send(client->session, &bytes) : -1;
        if (len > 0)
            buf_put(stream_output(stream), (struct slice){(const char *)bytes, (size_t)len});
        else if (len < 0 || !nghttp2_session_want_read(client->session))
            stream_close(stream);
        else
            break;
    }
    return false;
}

/* The connection */

static void on_closed(struct stream *stream, int status)
{
    struct grpc_client *client = CONTAINER_OF(stream, struct grpc_client, stream);
    nghttp2_session_del(client->session);
    client->session = NULL;
    if (client->is_abandoned)
        free(client);
    else
        fail_calls(client, status < 0 ? stream_trouble(stream) : uv_strerror(UV_ECONNRESET));
}

static void dial(struct grpc_client *client)
{
    static const struct stream_handlers handlers = {
        .received = on_received, .flush = on_flush, .ended = stream_close, .closed = on_closed};
    static const nghttp2_settings_entry no_push = {NGHTTP2_SETTINGS_ENABLE_PUSH, 0};

    /* These calls fail only for want of memory. */
    nghttp2_session_callbacks *callbacks;
    int error = nghttp2_session_callbacks_new(&callbacks);
    ASSERT(error == 0);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_call_closed);
    error = nghttp2_session_client_new(&client->session, callbacks, client);
    ASSERT(error == 0);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(client->session, NGHTTP2_FLAG_NONE, &no_push, 1);

    endpoint_dial(&client->endpoint, "h2", &client->stream, client->hub, &handlers);
}

struct grpc_client *grpc_client_new(struct stream_hub *hub, const struct endpoint *endpoint)
{
    struct grpc_client *client = NEW(struct grpc_client);
    client->hub = hub;
    client->endpoint = *endpoint;
    list_init(&client->waiting);
    list_init(&client->submitted);
    return client;
}

void grpc_client_free(struct grpc_client *client)
{
    client->is_abandoned = true;
    fail_calls(client, uv_strerror(UV_ECANCELED));
    if (client->session != NULL)
        stream_close(&client->stream);
    else
        free(client);
}

void grpc_client_call(struct grpc_client *client, const char *method, struct slice message,
                      grpc_done *done, void *context)
{
    ASSERT(!client->is_abandoned);
    struct call *call = NEW(struct call);
    *call =
        (struct call){.method = method, .status = GRPC_UNKNOWN, .done = done, .context = context};
    grpc_frame(&call->request, message);
    list_push(&client->waiting, &call->link);
    if (client->session == NULL)
        dial(client);
    stream_schedule(&client->stream);
}
