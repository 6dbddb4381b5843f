/* The way of every request: its route, its caller, whether it is let in, and its handler. */
#include "api/api.h"

#include "api/access.h"
#include "api/handlers.h"
#include "api/keyring.h"
#include "api/origin.h"
#include "api/pseudonyms.h"
#include "api/ration.h"
#include "api/routes.h"
#include "api/session.h"
#include "base/log.h"
#include "base/system.h"
#include "base/url.h"
#include "net/visits.h"

static enum err answer_unrouted(struct call *call)
{
    const struct request *request = call->request;
    struct buf *methods = &call->api->out;
    methods->len = 0;
    route_put_methods(methods, request);
    if (methods->len == 0)
        return FAIL(&call->diag, ERR_NOT_FOUND, "no such %s: %.*s",
                    request->is_grpc ? "method" : "path", SLICE_ARG(request->path));
    exchange_add_header(call->exchange, SLICE("Allow"), buf_slice(methods));
    diag_set(&call->diag, "the method: expected %.*s", SLICE_ARG(buf_slice(methods)));
    exchange_refuse(call->exchange, 405, call->diag.text);
    return OK;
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

/* Every reason to turn a request away before any work is done on it. `route` may be NULL. */
static enum err admit(struct call *call, const struct route *route)
{
    TRY(origin_check(call));
    if (origin_is_preflight(call->request))
        return answer_preflight(call);
    TRY(access_identify(call, route));
    if (route == NULL)
        return answer_unrouted(call);
    TRY(access_check(call, route));
    TRY(node_admit(call->api->node, route->urgency, &call->diag));
    return follow(call, route);
}

void api_handle(void *context, struct exchange *exchange, const struct request *request)
{
    struct call call; /* Too large to zero for every request. */
    call.api = context;
    call.exchange = exchange;
    call.request = request;
    const struct route *route = route_find(request, call.segments);
    struct request_id id = visits_begin(call.api->visits, exchange, request,
                                        route != NULL ? (size_t)(route - routes) + 1 : 0);
    log_about((struct slice){id.text, id.len});
    enum err err = admit(&call, route);
    if (err != OK)
        reply_error(exchange, err, call.diag.text);
    log_about((struct slice){0});
    arena_clear(&call.api->arena);
}

enum err api_check_access(const struct access_options *access, struct diag *diag)
{
    if (access->secret != NULL || access->old_secret != NULL)
        TRY(token_check_secret(access->secret, "--secret", diag));
    if (access->old_secret != NULL)
        TRY(token_check_secret(access->old_secret, "--old-secret", diag));
    if (access->user_rate > 0 && access->user_rate < 1)
        return FAIL(diag, ERR_INVALID, "--user-rate: expected 0, or at least 1");
    return origin_check_options(access, diag);
}

struct api *api_new(uv_loop_t *loop, struct node *node, struct finder *finder,
                    const struct access_options *access, const struct console_options *console)
{
    struct api *api = NEW(struct api);
    api->node = node;
    api->finder = finder;
    api->access = access;
    api->console = console;
    if (access->secret != NULL) {
        api->keyring = keyring_new(access->secret, access->old_secret, system_random());
        api->pseudonyms = pseudonyms_new(keyring_key(api->keyring));
    }
    if (access->user_rate > 0) {
        api->calls =
            ration_new(access->user_rate, access->user_rate * BURST_SECONDS, system_random());
        api->bookings = ration_new(BOOKINGS_PER_MINUTE / 60.0, BOOKINGS_AT_ONCE, system_random());
    }
    api->sessions = sessions_new(loop, api);
    api->riders = riders_new(loop, api);
    api->loop = loop;
    api->visits = visits_new(loop);
    for (size_t i = 0; i < route_count; i++)
        visits_add_route(api->visits, routes[i].method, routes[i].path,
                         routes[i].urgency == URGENCY_PING);
    return api;
}

void api_close(struct api *api)
{
    sessions_close(api->sessions);
    riders_close(api->riders);
    visits_close(api->visits);
}

void api_free(struct api *api)
{
    sessions_free(api->sessions);
    free(api->calls);
    free(api->bookings);
    pseudonyms_free(api->pseudonyms);
    keyring_free(api->keyring);
    free(api->riders);
    visits_free(api->visits);
    arena_fini(&api->arena);
    buf_fini(&api->out);
    free(api);
}
