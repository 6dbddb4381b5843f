#include "net/grpc.h"

#include <arpa/inet.h>

enum grpc_framing grpc_unframe(struct slice body, size_t message_max, struct slice *message)
{
    if (body.len < GRPC_PREFIX_LEN)
        return GRPC_PARTIAL;
    if (body.data[0] != 0)
        return GRPC_COMPRESSED;

    uint32_t len;
    memcpy(&len, body.data + 1, sizeof len);
    len = ntohl(len);
    if (len > message_max)
        return GRPC_TOO_LARGE;

    size_t arrived = body.len - GRPC_PREFIX_LEN;
    if (arrived < len)
        return GRPC_PARTIAL;
    *message = (struct slice){body.data + GRPC_PREFIX_LEN, len};
    return arrived == len ? GRPC_WHOLE : GRPC_EXCESS;
}

void grpc_frame(struct buf *out, struct slice message)
{
    ASSERT(message.len <= UINT32_MAX);
    uint32_t len = htonl((uint32_t)message.len);
    buf_put_char(out, 0);
    buf_put(out, (struct slice){(const char *)&len, sizeof len});
    buf_put(out, message);
}

bool grpc_is_content_type(struct slice content_type)
{
    /* Not application/grpc-web, which frames its trailers differently. */
    return slice_take_prefix(&content_type, SLICE("application/grpc")) &&
           (content_type.len == 0 || content_type.data[0] == '+' || content_type.data[0] == ';');
}

bool grpc_is_dialogue(struct slice path)
{
    return slice_take_prefix(&path, SLICE("/grpc.reflection."));
}

enum grpc_status grpc_status_of_http(int status)
{
    switch (status) {
    case 400:
        return GRPC_INVALID_ARGUMENT;
    case 401:
        return GRPC_UNAUTHENTICATED;
    case 403:
        return GRPC_PERMISSION_DENIED;
    case 404:
    case 405:
    case 501:
        return GRPC_UNIMPLEMENTED;
    case 408:
        return GRPC_DEADLINE_EXCEEDED;
    case 409:
        return GRPC_ABORTED;
    case 410:
        return GRPC_OUT_OF_RANGE;
    case 413:
    case 429:
    case 431:
        return GRPC_RESOURCE_EXHAUSTED;
    case 422:
        return GRPC_FAILED_PRECONDITION;
    case 500:
        return GRPC_INTERNAL;
    case 503:
        return GRPC_UNAVAILABLE;
    default:
        return GRPC_UNKNOWN;
    }
}

void grpc_put_status_message(struct buf *out, struct slice text)
{
    /* HTTP/2 forbids white space at either end of a value. */
    text = slice_trim(text);
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c < ' ' || c > '~' || c == '%')
            buf_printf(out, "%%%02X", c);
        else
            buf_put_char(out, (char)c);
    }
}
