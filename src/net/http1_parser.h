/* Finds one HTTP/1.x request in bytes that arrive piecemeal. No I/O and no allocation.
 *
 * The caller keeps the request's bytes and shows them from their start each time, so the parser
 * notes only offsets. llhttp still sees each byte once. A chunked body is joined in place. */
#pragma once

#include <llhttp.h>

#include "net/server.h"

struct http1_span {
    uint32_t at, len;
};

struct http1_field {
    struct http1_span name, value;
};

struct http1_parser {
    llhttp_t llhttp;
    char *bytes;                   /* During a call. */
    struct http1_message *message; /* Likewise. */
    size_t parsed;                 /* 0 between requests. */
    bool has_head, keeps_alive, was_continued;
    struct http1_span target, body;
    size_t field_count;
    struct http1_field fields[SERVER_HEADERS_MAX];
};

enum http1_progress {
    HTTP1_PARTIAL,
    HTTP1_EXPECTING, /* Partial, and the client waits for 100 Continue. Once per request. */
    HTTP1_WHOLE,     /* The parser is ready for the next request. */
    HTTP1_REFUSED,   /* The parser is of no further use. */
};

struct http1_message {
    bool is_head;

    /* With HTTP1_WHOLE. The slices point into the caller's bytes. */
    size_t len;
    bool is_1_0, keeps_alive;
    struct request request;
    struct header headers[SERVER_HEADERS_MAX];

    /* With HTTP1_REFUSED. */
    int status;
    struct diag diag;
};

void http1_parser_init(struct http1_parser *parser);

enum http1_progress http1_parse(struct http1_parser *parser, char *bytes, size_t len,
                                struct http1_message *message);
