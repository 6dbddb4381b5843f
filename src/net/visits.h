/* What a server notes of each request: an id, a count by route and status, a duration, and perhaps
 * a line in the log. Only the route's pattern is kept, so neither labels nor lines can hold what a
 * client put in a path or a query. */
#pragma once

#include "base/metrics.h"
#include "net/server.h"

enum { REQUEST_ID_MAX = 64 };

struct request_id {
    uint8_t len;
    char text[REQUEST_ID_MAX];
};

/* Free it when every exchange has ended and the loop has run on. */
struct visits *visits_new(uv_loop_t *loop);
void visits_close(struct visits *visits);
void visits_free(struct visits *visits);

/* Routes are numbered from 1, in the order in which they are added. 0 stands for any other.
 *
 * A header that never repeats defeats HPACK, and makes a gRPC ping cost half as much again. So a
 * terse route's successes go without their id, unless the log has a line to look up by it. */
void visits_add_route(struct visits *visits, struct slice method, struct slice pattern,
                      bool is_terse);

/* Call it first in a handler. The id is the request's X-Request-Id if that is well formed, and
 * otherwise a new one. */
struct request_id visits_begin(struct visits *visits, struct exchange *exchange,
                               const struct request *request, size_t route);

void visits_put_metrics(const struct visits *visits, struct metrics *out);

/* The rest is for the exchange. Zeroed, a visit notes nothing. */
struct visit {
    struct visits *visits;
    struct route_tally *tally;
    int64_t started_us;
    struct request_id id;
};

/* When the reply starts; only the first call counts. `detail` is that of a refusal, or NULL. */
void visit_end(struct exchange *exchange, int status, const char *detail);
