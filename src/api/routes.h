/* The routes, and who may reach them. */
#pragma once

#include "api/call.h"

enum protocol { HTTP, GRPC, SOCKET };

/* What a route is for, in the order in which an overloaded server gives them up. */
enum urgency {
    URGENCY_SEARCH,  /* Searches, lists and reports. */
    URGENCY_BOOKING, /* New work. */
    URGENCY_PING,
    URGENCY_TRIP,  /* Steps and reads of trips under way. */
    URGENCY_VITAL, /* How operators see the server, and protect it. */
};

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
