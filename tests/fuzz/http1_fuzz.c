/* Pipelined HTTP/1.x requests. The first byte says how many bytes arrive at a time. */
#include "fuzz.h"
#include "net/http1_parser.h"

static void put_part(struct buf *out, struct slice part)
{
    buf_put_int(out, (int64_t)part.len);
    buf_put(out, part);
}

static void put_message(struct buf *out, const struct http1_message *message)
{
    const struct request *request = &message->request;
    buf_put_int(out, message->is_head | message->is_1_0 << 1 | message->keeps_alive << 2);
    put_part(out, request->method);
    put_part(out, request->path);
    put_part(out, request->query);
    put_part(out, request->body);
    for (size_t i = 0; i < request->header_count; i++) {
        put_part(out, request->headers[i].name);
        put_part(out, request->headers[i].value);
    }
}

/* The requests that `bytes` hold, up to the first that is refused or ends the connection. */
static struct buf transcribe(struct slice bytes, size_t step)
{
    struct http1_parser parser;
    struct http1_message message;
    struct buf requests = {0};
    char *copy = exact_copy(bytes);
    http1_parser_init(&parser);
    for (size_t start = 0, end = MIN(step, bytes.len); start < bytes.len;) {
        enum http1_progress progress =
            start < end ? http1_parse(&parser, copy + start, end - start, &message) : HTTP1_PARTIAL;
        if (progress == HTTP1_WHOLE) {
            ASSERT(message.len > 0 && message.len <= end - start);
            put_message(&requests, &message);
            start = message.keeps_alive ? start + message.len : bytes.len;
        } else if (progress == HTTP1_REFUSED || end == bytes.len) {
            break;
        } else {
            end = MIN(end + step, bytes.len);
        }
    }
    free(copy);
    return requests;
}

FUZZ(input)
{
    if (input.len == 0)
        return;
    struct slice bytes = {input.data + 1, input.len - 1};
    struct buf at_once = transcribe(bytes, bytes.len);
    struct buf piecemeal = transcribe(bytes, (uint8_t)input.data[0] + 1U);
    ASSERT(slice_eq(buf_slice(&piecemeal), buf_slice(&at_once)));
    buf_fini(&piecemeal);
    buf_fini(&at_once);
}
