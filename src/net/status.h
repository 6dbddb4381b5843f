/* How HTTP words an outcome: a status's title, and the problem details of RFC 9457. */
#pragma once

#include "base/buf.h"

/* The details of refusals that HTTP/1.1 and HTTP/2 both make. */
#define DETAIL_LONG_HEAD "the path and headers may be at most %d bytes"
#define DETAIL_MANY_HEADERS "a request may have at most %d headers"
#define DETAIL_LONG_BODY "the body may be at most %d bytes"
#define DETAIL_SLOW_REQUEST "the rest of the request did not arrive in time"
#define DETAIL_NO_MEMORY "the server holds too many unfinished requests"

/* "Not Found" for 404. Empty for a status that we never send. */
struct slice status_title(int status);

/* Whether a reply with this status has a length, if only 0. */
static inline bool status_has_body(int status)
{
    return status != 204;
}

/* Writes an application/problem+json body. `detail` is UTF-8. */
void status_put_problem(struct buf *out, int status, struct slice detail);
