#include "net/http1_parser.h"

#include "base/url.h"
#include "net/status.h"
#include "net/websocket_frame.h"

/* Words the refusal, and yields what stops llhttp. */
#define REFUSE(parser, code, ...)                                                                  \
    ((parser)->message->status = (code), diag_set(&(parser)->message->diag, __VA_ARGS__), -1)

static struct http1_parser *parser_of(llhttp_t *llhttp)
{
    return CONTAINER_OF(llhttp, struct http1_parser, llhttp);
}

static struct slice slice_at(const struct http1_parser *parser, struct http1_span span)
{
    return (struct slice){parser->bytes + span.at, span.len};
}

static void extend(const struct http1_parser *parser, struct http1_span *span, const char *at,
                   size_t len)
{
    if (span->len == 0)
        span->at = (uint32_t)(at - parser->bytes);
    span->len += (uint32_t)len;
}

static int on_url(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http1_parser *parser = parser_of(llhttp);
    extend(parser, &parser->target, at, len);
    return 0;
}

static bool continues_last_name(const struct http1_parser *parser, const char *at)
{
    if (parser->field_count == 0)
        return false;
    struct http1_span name = parser->fields[parser->field_count - 1].name;
    return at == parser->bytes + name.at + name.len;
}

/* Fields after the head are trailers, which must not pass for headers. */
static int on_header_name(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http1_parser *parser = parser_of(llhttp);
    if (parser->has_head)
        return 0;
    if (!continues_last_name(parser, at)) {
        if (parser->field_count == SERVER_HEADERS_MAX)
            return REFUSE(parser, 431, DETAIL_MANY_HEADERS, SERVER_HEADERS_MAX);
        parser->fields[parser->field_count++] = (struct http1_field){0};
    }
    extend(parser, &parser->fields[parser->field_count - 1].name, at, len);
    return 0;
}

static int on_header_value(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http1_parser *parser = parser_of(llhttp);
    if (!parser->has_head)
        extend(parser, &parser->fields[parser->field_count - 1].value, at, len);
    return 0;
}

static int on_head(llhttp_t *llhttp)
{
    struct http1_parser *parser = parser_of(llhttp);
    if (llhttp->http_major != 1)
        return REFUSE(parser, 505, "expected HTTP/1.0, HTTP/1.1, or the preface of HTTP/2");
    if (llhttp->content_length > SERVER_BODY_MAX)
        return REFUSE(parser, 413, DETAIL_LONG_BODY, SERVER_BODY_MAX);
    parser->has_head = true;
    parser->keeps_alive = llhttp_should_keep_alive(llhttp);
    return 0;
}

static int on_body(llhttp_t *llhttp, const char *at, size_t len)
{
    struct http1_parser *parser = parser_of(llhttp);
    if (parser->body.len + len > SERVER_BODY_MAX)
        return REFUSE(parser, 413, DETAIL_LONG_BODY, SERVER_BODY_MAX);
    extend(parser, &parser->body, at, len);
    char *place = parser->bytes + parser->body.at + parser->body.len - len;
    if (place != at)
        memmove(place, at, len);
    return 0;
}

/* Stopping here also keeps llhttp from acting on an upgrade that we do not take. */
static int on_end(llhttp_t *llhttp)
{
    (void)llhttp;
    return HPE_PAUSED;
}

void http1_parser_init(struct http1_parser *parser)
{
    static const llhttp_settings_t settings = {
        .on_url = on_url,
        .on_header_field = on_header_name,
        .on_header_value = on_header_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    memset(parser, 0, offsetof(struct http1_parser, fields));
    llhttp_init(&parser->llhttp, HTTP_REQUEST, &settings);
}

static bool has_header(const struct request *request, struct slice name, struct slice value)
{
    return slice_eq_nocase(request_header(request, name), value);
}

static bool is_websocket_handshake(const llhttp_t *llhttp, const struct request *request)
{
    return llhttp->upgrade && llhttp->method == HTTP_GET && llhttp->http_minor == 1 &&
           request->body.len == 0 && has_header(request, SLICE("upgrade"), SLICE("websocket")) &&
           has_header(request, SLICE("sec-websocket-version"), SLICE("13")) &&
           websocket_key_is_valid(request_header(request, SLICE("sec-websocket-key")));
}

static void describe(const struct http1_parser *parser, struct http1_message *message)
{
    for (size_t i = 0; i < parser->field_count; i++)
        message->headers[i] = (struct header){slice_at(parser, parser->fields[i].name),
                                              slice_at(parser, parser->fields[i].value)};
    struct request *request = &message->request;
    *request = (struct request){
        .method = slice_of(llhttp_method_name(message->is_head ? HTTP_GET : parser->llhttp.method)),
        .body = slice_at(parser, parser->body),
        .headers = message->headers,
        .header_count = parser->field_count,
    };
    url_split_target(slice_at(parser, parser->target), &request->path, &request->query);
    request->wants_websocket = is_websocket_handshake(&parser->llhttp, request);
    message->is_1_0 = parser->llhttp.http_minor == 0;
    message->keeps_alive = parser->keeps_alive;
}

/* Runs llhttp over the new bytes, but never past a limit, so that how they were split cannot
 * change the verdict. Returns HPE_OK, HPE_PAUSED at the request's end, or else has refused. */
static int run(struct http1_parser *parser, size_t len)
{
    while (parser->parsed < len) {
        size_t end = MIN(len, parser->has_head ? HTTP1_WIRE_MAX : (size_t)SERVER_HEAD_MAX);
        llhttp_errno_t result =
            llhttp_execute(&parser->llhttp, parser->bytes + parser->parsed, end - parser->parsed);
        parser->parsed = end;

        if (result == HPE_PAUSED || parser->message->status != 0)
            return (int)result;
        if (result != HPE_OK)
            return REFUSE(parser, 400, "malformed request: %s",
                          llhttp_get_error_reason(&parser->llhttp));
        if (!parser->has_head && end == SERVER_HEAD_MAX)
            return REFUSE(parser, 431, DETAIL_LONG_HEAD, SERVER_HEAD_MAX);
        if (end == HTTP1_WIRE_MAX)
            return REFUSE(parser, 413, "with its chunk framing, a request may be at most %d bytes",
                          HTTP1_WIRE_MAX);
    }
    return HPE_OK;
}

enum http1_progress http1_parse(struct http1_parser *parser, char *bytes, size_t len,
                                struct http1_message *message)
{
    parser->bytes = bytes;
    parser->message = message;
    message->status = 0;
    int result = run(parser, len);
    message->is_head = parser->llhttp.method == HTTP_HEAD;
    if (message->status != 0)
        return HTTP1_REFUSED;

    if (result == HPE_PAUSED) {
        describe(parser, message);
        message->len = (size_t)(llhttp_get_error_pos(&parser->llhttp) - bytes);
        http1_parser_init(parser);
        return HTTP1_WHOLE;
    }
    if (!parser->has_head || parser->was_continued)
        return HTTP1_PARTIAL;
    parser->was_continued = true;
    describe(parser, message);
    return !message->is_1_0 && has_header(&message->request, SLICE("expect"), SLICE("100-continue"))
               ? HTTP1_EXPECTING
               : HTTP1_PARTIAL;
}
