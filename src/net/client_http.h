/* An HTTP/1.1 client that pipelines its requests on one connection.
 *
 * It dials when it has something to send, and again after a break. It neither retries nor times
 * out, and the caller bounds how many calls are under way. Loop thread only. */
#pragma once

#include "net/client_endpoint.h"
#include "net/stream.h"

enum { HTTP_CLIENT_BODY_MAX = 16 << 20 };

struct http_request {
    struct slice method;  /* Any but HEAD. */
    struct slice target;  /* The path and the query, encoded. */
    struct slice headers; /* Whole lines, each with its CRLF. Host and Content-Length are added. */
    struct slice body;
};

/* Embedded in its owner, who sets the callbacks. It must not move until `done` has run. */
struct http_call {
    /* Once, and last. `status` is the reply's, or a libuv error if none came whole; the server may
     * have acted all the same. `body` is borrowed; with an error, it is static words for it. */
    void (*done)(struct http_call *call, int status, struct slice body);

    /* Optional. Takes the body of a 200 as it arrives, instead of `done`, starting with an empty
     * piece when the headers have come. */
    void (*streamed)(struct http_call *call, struct slice piece);

    struct list link;
};

struct http_client *http_client_new(struct stream_hub *hub, const struct endpoint *endpoint);

/* Ends the calls under way with UV_ECANCELED. Not from one of this client's callbacks. */
void http_client_free(struct http_client *client);

/* Copies `request`. No callback runs from inside this call. */
void http_client_send(struct http_client *client, const struct http_request *request,
                      struct http_call *call);
