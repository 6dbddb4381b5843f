/* The routes, and who may reach them. */
#pragma once

#include "api/call.h"

enum protocol { HTTP, GRPC, SOCKET };

struct route {
    enum protocol protocol;
    struct slice method, path; /* A '*' in the path stands for one segment. */
    handler *handle;
    unsigned roles; /* Who may call. The handler holds a rider or a driver to what is their own. */
    enum urgency urgency;
};

extern const struct route routes[];
extern const size_t route_count;

/* The first route that matches, or NULL. Fills `segments`, still percent-encoded. */
const struct route *route_find(const struct request *request,
                               struct slice segments[CALL_SEGMENTS_MAX]);

/* The methods that the request's path has routes for, with commas. */
void route_put_methods(struct buf *out, const struct request *request);
