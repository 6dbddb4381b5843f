#include "net/http1_writer.h"

#include "net/status.h"
#include "net/websocket_frame.h"

void http1_put_header(struct buf *out, struct slice name, struct slice value)
{
    if (name.len == 0 || value.len == 0)
        return;
    char *at = buf_reserve(out, name.len + value.len + 4);
    at = mempcpy(mempcpy(at, name.data, name.len), ": ", 2);
    buf_commit(out, mempcpy(mempcpy(at, value.data, value.len), "\r\n", 2));
}

static void put_start(struct buf *out, struct http1_terms terms, struct slice date, int status)
{
    buf_put(out, SLICE("HTTP/1.1 "));
    buf_put_int(out, status);
    buf_put_char(out, ' ');
    buf_put(out, status_title(status));
    buf_put(out, SLICE("\r\n"));
    http1_put_header(out, SLICE("Date"), date);
    if (!terms.keeps_alive)
        http1_put_header(out, SLICE("Connection"), SLICE("close"));
    else if (terms.is_1_0)
        http1_put_header(out, SLICE("Connection"), SLICE("keep-alive"));
}

void http1_put_head(struct buf *out, struct http1_terms terms, struct slice date,
                    struct slice added, const struct reply *reply)
{
    put_start(out, terms, date, reply->status);
    http1_put_header(out, SLICE("Content-Type"), reply->content_type);
    http1_put_header(out, reply->extra.name, reply->extra.value);
    buf_put(out, added);
    if (status_has_body(reply->status)) {
        buf_put(out, SLICE("Content-Length: "));
        buf_put_int(out, (int64_t)reply->body.len);
        buf_put(out, SLICE("\r\n"));
    }
    buf_put(out, SLICE("\r\n"));
}

void http1_put_stream_head(struct buf *out, struct http1_terms terms, struct slice date,
                           struct slice added, struct slice content_type)
{
    put_start(out, terms, date, 200);
    http1_put_header(out, SLICE("Content-Type"), content_type);
    http1_put_header(out, SLICE("Cache-Control"), SLICE("no-cache"));
    buf_put(out, added);
    if (!terms.is_1_0)
        http1_put_header(out, SLICE("Transfer-Encoding"), SLICE("chunked"));
    buf_put(out, SLICE("\r\n"));
}

void http1_put_chunk(struct buf *out, struct http1_terms terms, struct slice bytes)
{
    if (terms.is_1_0) {
        buf_put(out, bytes);
        return;
    }
    buf_put_hex(out, bytes.len);
    buf_put(out, SLICE("\r\n"));
    buf_put(out, bytes);
    buf_put(out, SLICE("\r\n"));
}

void http1_put_upgrade(struct buf *out, struct slice added, struct slice key)
{
    buf_put(out, SLICE("HTTP/1.1 101 Switching Protocols\r\n"
                       "Upgrade: websocket\r\n"
                       "Connection: Upgrade\r\n"
                       "Sec-WebSocket-Accept: "));
    websocket_put_accept(out, key);
    buf_put(out, SLICE("\r\n"));
    buf_put(out, added);
    buf_put(out, SLICE("\r\n"));
}
