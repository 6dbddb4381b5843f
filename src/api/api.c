/* The routes, and who may reach them. */
#include "api/api.h"

#include "api/handlers.h"
#include "base/json_write.h"
#include "net/url.h"

static handler get_health, get_readiness;

enum protocol { HTTP, GRPC, SOCKET };

#define ROUTE(protocol, method, path, handle)                                                      \
    {protocol, SLICE_INIT(method), SLICE_INIT(path), handle}
#define LOCATION_SERVICE "/uber.dispatch.v1.LocationIngestionService/"

/* The first match wins. A '*' stands for one segment. */
static const struct route {
    enum protocol protocol;
    struct slice method, path;
    handler *handle;
} routes[] = {
    ROUTE(HTTP, "GET", "/v1/drivers/nearby", get_nearby),
    ROUTE(HTTP, "POST", "/v1/drivers/locations", post_pings),
    ROUTE(GRPC, "POST", LOCATION_SERVICE "PushDriverLocation", grpc_ping),
    ROUTE(GRPC, "POST", LOCATION_SERVICE "BatchDriverLocations", grpc_ping_batch),
    ROUTE(HTTP, "POST", "/v1/dispatch/trips", post_trip),
    ROUTE(HTTP, "GET", "/v1/dispatch/trips/*", get_trip),
    ROUTE(HTTP, "GET", "/v1/dispatch/trips/*/history", get_history),
    ROUTE(HTTP, "POST", "/v1/dispatch/trips/*/*", post_step),
    ROUTE(HTTP, "POST", "/ride", post_ride),
    ROUTE(HTTP, "GET", "/v1/dispatch/candidates", get_candidates),
    ROUTE(HTTP, "GET", "/v1/dispatch/events", get_events),
    ROUTE(HTTP, "GET", "/v1/dispatch/quote", get_quote),
    ROUTE(HTTP, "GET", "/v1/dispatch/heatmap", get_heatmap),
    ROUTE(HTTP, "PUT", "/v1/dispatch/surge", put_surge),
    ROUTE(HTTP, "GET", "/v1/drivers/*", get_driver),
    ROUTE(HTTP, "GET", "/v1/drivers", get_drivers),
    ROUTE(HTTP, "GET", "/v1/cells/*/*/*", get_cell),
    ROUTE(HTTP, "PUT", "/v1/cells/*/*/*", put_cell),
    ROUTE(HTTP, "DELETE", "/v1/cells/*/*/*", delete_cell),
    ROUTE(HTTP, "GET", "/v1/cells/*/*", get_column),
    ROUTE(HTTP, "GET", "/v1/cells/*", get_row),
    ROUTE(HTTP, "POST", "/v1/cells", post_cells),
    ROUTE(HTTP, "GET", "/v1/shards/*/cells", get_feed),
    ROUTE(HTTP, "GET", "/v1/shards", get_shards),
    ROUTE(HTTP, "GET", "/v1/dispatch/trips", get_trips),
    ROUTE(HTTP, "GET", "/v1/dispatch/search", get_search),
    ROUTE(HTTP, "GET", "/v1/indexes/*", get_index),
    ROUTE(HTTP, "GET", "/v1/triggers", get_triggers),
    ROUTE(HTTP, "GET", "/v1/triggers/*", get_trigger),
    ROUTE(HTTP, "POST", "/v1/triggers/*/replay", post_replay),
    ROUTE(SOCKET, "GET", "/driver", open_driver_socket),
    ROUTE(SOCKET, "GET", "/rider", open_rider_socket),
    ROUTE(HTTP, "GET", "/v1/ring", get_ring),
    ROUTE(HTTP, "GET", "/healthz", get_health),
    ROUTE(HTTP, "GET", "/readyz", get_readiness),
};

static enum err get_health(struct call *call)
{
    reply_json(call->exchange, 200, SLICE("{\"status\":\"ok\"}"));
    return OK;
}

static enum err get_readiness(struct call *call)
{
    bool is_serving;
    const char *trouble = node_trouble(call->api->node, &is_serving);
    if (trouble == NULL)
        return get_health(call);
    if (!is_serving)
        return FAIL(&call->diag, ERR_UNAVAILABLE, "%s", trouble);
    struct buf *out = json_begin(call->api);
    json_put_string(json_key(out, "status"), SLICE("degraded"));
    json_put_string(json_key(out, "detail"), slice_of(trouble));
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}

/* A stranger can point a domain of their own at loopback, but cannot own an address, a name
 * without a dot, or a name under .localhost. */
static bool is_local_host(struct slice host)
{
    struct slice name = slice_cut(&host, ':');
    struct slice label = slice_cut(&name, '.');
    if (name.data == NULL)
        return true;
    while (name.data != NULL)
        label = slice_cut(&name, '.');
    uint64_t number;
    return slice_to_u64(label, &number) || slice_eq_nocase(label, SLICE("localhost"));
}

/* Every caller is a service, so a web page must not become one by way of its visitor's browser. */
static enum err check_origin(struct call *call)
{
    struct slice host = request_header(call->request, SLICE("host"));
    struct slice origin = request_header(call->request, SLICE("origin"));
    if (!is_local_host(host))
        return FAIL(&call->diag, ERR_FORBIDDEN, "Host: expected localhost or a loopback address");
    if (origin.data != NULL &&
        (!slice_take_prefix(&origin, SLICE("http://")) || !slice_eq_nocase(origin, host)))
        return FAIL(&call->diag, ERR_FORBIDDEN, "Origin: a page from another origin may not call");
    return OK;
}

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

static enum err follow(struct call *call, const struct route *route)
{
    if (route->protocol == SOCKET && !call->request->wants_websocket)
        return FAIL(&call->diag, ERR_INVALID, "%s: expected a WebSocket handshake",
                    route->path.data);
    for (size_t i = 0; i < CALL_SEGMENTS_MAX; i++)
        if (!url_decode(call->segments[i], false, &call->api->arena, &call->segments[i]))
            return FAIL(&call->diag, ERR_INVALID, "the path: malformed percent-encoding");
    TRY(query_parse(call));
    return route->handle(call);
}

static enum err route_call(struct call *call)
{
    const struct request *request = call->request;
    const struct route *other_method = NULL;
    TRY(check_origin(call));
    for (const struct route *route = routes; route < routes + ARRAY_LEN(routes); route++) {
        memset(call->segments, 0, sizeof call->segments);
        if ((route->protocol == GRPC) != request->is_grpc ||
            !matches(route->path, request->path, call->segments))
            continue;
        if (slice_eq(route->method, request->method))
            return follow(call, route);
        if (other_method == NULL)
            other_method = route;
    }
    if (other_method == NULL)
        return FAIL(&call->diag, ERR_NOT_FOUND, "no such %s: %.*s",
                    request->is_grpc ? "method" : "path", SLICE_ARG(request->path));

    struct buf *out = json_begin(call->api);
    buf_printf(out,
               "\"type\":\"about:blank\",\"title\":\"Method Not Allowed\",\"status\":405,"
               "\"detail\":\"the method: expected %s\"",
               other_method->method.data);
    exchange_reply(call->exchange, &(struct reply){405,
                                                   SLICE("application/problem+json"),
                                                   {SLICE("allow"), other_method->method},
                                                   json_end(call->api)});
    return OK;
}

void api_handle(void *context, struct exchange *exchange, const struct request *request)
{
    struct call call; /* Too large to zero for every request. */
    call.api = context;
    call.exchange = exchange;
    call.request = request;
    enum err err = route_call(&call);
    if (err != OK)
        reply_error(exchange, err, call.diag.text);
    arena_clear(&call.api->arena);
}

struct api *api_new(uv_loop_t *loop, struct node *node, struct finder *finder)
{
    struct api *api = NEW(struct api);
    api->node = node;
    api->finder = finder;
    api->riders = riders_new(loop, api);
    return api;
}

void api_close(struct api *api)
{
    riders_close(api->riders);
}

void api_free(struct api *api)
{
    free(api->riders);
    arena_fini(&api->arena);
    buf_fini(&api->out);
    free(api);
}
