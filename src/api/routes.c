#include "api/routes.h"

#include "api/handlers.h"

enum {
    RIDER = ROLE_RIDER,
    DRIVER = ROLE_DRIVER,
    SERVICE = ROLE_SERVICE,
    ANYONE = ROLE_STRANGER | RIDER | DRIVER | SERVICE, /* Needs no token. */
};

#define ROUTE(protocol, method, path, handle, roles, urgency)                                      \
    {protocol, SLICE_INIT(method), SLICE_INIT(path), handle, roles, URGENCY_##urgency}
#define LOCATION_SERVICE "/uber.dispatch.v1.LocationIngestionService/"
#define REFLECTION ".ServerReflection/ServerReflectionInfo"

/* The first match wins. A role that a row does not name is refused. tests/e2e/test_access.py has
 * its own list of these decisions, and fails for a row that is not in it. */
const struct route routes[] = {
    ROUTE(HTTP, "GET", "/v1/drivers/nearby", get_nearby, RIDER | SERVICE, SEARCH),
    ROUTE(HTTP, "POST", "/v1/drivers/locations", post_pings, DRIVER | SERVICE, PING),
    ROUTE(GRPC, "POST", LOCATION_SERVICE "PushDriverLocation", grpc_ping, DRIVER | SERVICE, PING),
    ROUTE(GRPC, "POST", LOCATION_SERVICE "BatchDriverLocations", grpc_ping_batch, DRIVER | SERVICE,
          PING),
    ROUTE(HTTP, "POST", "/v1/dispatch/trips", post_trip, RIDER | SERVICE, BOOKING),
    ROUTE(HTTP, "GET", "/v1/dispatch/trips/*", get_trip, RIDER | DRIVER | SERVICE, TRIP),
    ROUTE(HTTP, "GET", "/v1/dispatch/trips/*/history", get_history, RIDER | SERVICE, SEARCH),
    ROUTE(HTTP, "POST", "/v1/dispatch/trips/*/cancel", post_cancel, RIDER | DRIVER | SERVICE, TRIP),
    ROUTE(HTTP, "POST", "/v1/dispatch/trips/*/assign", post_assign, SERVICE, TRIP),
    ROUTE(HTTP, "POST", "/v1/dispatch/trips/*/*", post_step, DRIVER | SERVICE, TRIP),
    ROUTE(HTTP, "POST", "/ride", post_ride, RIDER | SERVICE, BOOKING),
    ROUTE(HTTP, "GET", "/v1/dispatch/candidates", get_candidates, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/dispatch/events", get_events, SERVICE, TRIP),
    ROUTE(HTTP, "GET", "/v1/dispatch/quote", get_quote, RIDER | SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/dispatch/heatmap", get_heatmap, SERVICE, SEARCH),
    ROUTE(HTTP, "PUT", "/v1/dispatch/surge", put_surge, SERVICE, BOOKING),
    ROUTE(HTTP, "GET", "/v1/drivers/*", get_driver, RIDER | DRIVER | SERVICE, TRIP),
    ROUTE(HTTP, "GET", "/v1/drivers", get_drivers, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/cells/*/*/*", get_cell, SERVICE, SEARCH),
    ROUTE(HTTP, "PUT", "/v1/cells/*/*/*", put_cell, SERVICE, BOOKING),
    ROUTE(HTTP, "DELETE", "/v1/cells/*/*/*", delete_cell, SERVICE, BOOKING),
    ROUTE(HTTP, "GET", "/v1/cells/*/*", get_column, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/cells/*", get_row, SERVICE, SEARCH),
    ROUTE(HTTP, "POST", "/v1/cells", post_cells, SERVICE, BOOKING),
    ROUTE(HTTP, "GET", "/v1/shards/*/cells", get_feed, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/shards", get_shards, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/dispatch/trips", get_trips, RIDER | SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/dispatch/search", get_search, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/indexes/*", get_index, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/triggers", get_triggers, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/triggers/*", get_trigger, SERVICE, SEARCH),
    ROUTE(HTTP, "POST", "/v1/triggers/*/replay", post_replay, SERVICE, BOOKING),
    ROUTE(SOCKET, "GET", "/driver", open_driver_socket, DRIVER | SERVICE, PING),
    ROUTE(SOCKET, "GET", "/rider", open_rider_socket, RIDER | SERVICE, TRIP),
    ROUTE(HTTP, "PUT", "/v1/suspensions/*", put_suspension, SERVICE, VITAL),
    ROUTE(HTTP, "DELETE", "/v1/suspensions/*", delete_suspension, SERVICE, VITAL),
    ROUTE(HTTP, "GET", "/v1/suspensions/*", get_suspension, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/suspensions", get_suspensions, SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/openapi.json", get_openapi, RIDER | DRIVER | SERVICE, SEARCH),
    ROUTE(HTTP, "GET", "/v1/ring", get_ring, SERVICE, VITAL),
    ROUTE(HTTP, "GET", "/metrics", get_metrics, SERVICE, VITAL),
    ROUTE(HTTP, "GET", "/v1/console", get_console_settings, SERVICE, VITAL),
    ROUTE(HTTP, "GET", "/console/*", get_console_file, ANYONE, TRIP),
    ROUTE(HTTP, "GET", "/", get_console_page, ANYONE, TRIP),
    ROUTE(HTTP, "GET", "/healthz", get_health, ANYONE, VITAL),
    ROUTE(HTTP, "GET", "/readyz", get_readiness, ANYONE, VITAL),
    ROUTE(GRPC, "POST", "/grpc.health.v1.Health/Check", grpc_check_health, ANYONE, VITAL),
    ROUTE(GRPC, "POST", "/grpc.reflection.v1" REFLECTION, grpc_reflect, RIDER | DRIVER | SERVICE,
          SEARCH),
    ROUTE(GRPC, "POST", "/grpc.reflection.v1alpha" REFLECTION, grpc_reflect,
          RIDER | DRIVER | SERVICE, SEARCH),
};

const size_t route_count = ARRAY_LEN(routes);

static bool matches(struct slice pattern, struct slice path, struct slice *segments)
{
    if (memchr(pattern.data, '*', pattern.len) == NULL)
        return slice_eq(pattern, path);
    size_t at = 0;
    for (size_t i = 0; i < pattern.len; i++) {
        size_t start = at;
        if (pattern.data[i] != '*') {
            if (at == path.len || path.data[at] != pattern.data[i])
                return false;
            at++;
            continue;
        }
        while (at < path.len && path.data[at] != '/')
            at++;
        if (at == start)
            return false;
        *segments++ = (struct slice){path.data + start, at - start};
    }
    return at == path.len;
}

static bool has_path(const struct route *route, const struct request *request,
                     struct slice *segments)
{
    memset(segments, 0, CALL_SEGMENTS_MAX * sizeof *segments);
    return (route->protocol == GRPC) == request->is_grpc &&
           matches(route->path, request->path, segments);
}

const struct route *route_find(const struct request *request,
                               struct slice segments[CALL_SEGMENTS_MAX])
{
    for (const struct route *route = routes; route < routes + route_count; route++)
        if (slice_eq(route->method, request->method) && has_path(route, request, segments))
            return route;
    return NULL;
}

void route_put_methods(struct buf *out, const struct request *request)
{
    static const char *const methods[] = {"GET", "POST", "PUT", "DELETE"};
    size_t start = out->len;
    for (size_t i = 0; i < ARRAY_LEN(methods); i++) {
        struct request other = *request;
        struct slice segments[CALL_SEGMENTS_MAX];
        other.method = slice_of(methods[i]);
        if (route_find(&other, segments) != NULL)
            buf_printf(out, "%s%s%s", out->len > start ? ", " : "", methods[i],
                       i == 0 ? ", HEAD" : "");
    }
}
