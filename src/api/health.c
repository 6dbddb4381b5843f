/* /healthz, /readyz and gRPC's health check. */
#include "api/handlers.h"
#include "api/schema.h"
#include "base/json_write.h"
#include "net/proto.h"

enum err get_health(struct call *call)
{
    reply_json(call->exchange, 200, SLICE("{\"status\":\"ok\"}"));
    return OK;
}

enum err get_readiness(struct call *call)
{
    node_test_store(call->api->node);
    struct trouble trouble = node_trouble(call->api->node);
    if (trouble.cause == NULL)
        return get_health(call);
    const char *detail = call->who->role == ROLE_SERVICE ? trouble.detail : trouble.cause;
    if (!trouble.is_serving)
        return FAIL(&call->diag, ERR_UNAVAILABLE, "%s", detail);
    struct buf *out = json_begin(call->api);
    json_put_string(json_key(out, "status"), SLICE("degraded"));
    json_put_string(json_key(out, "detail"), slice_of(detail));
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}

enum err grpc_check_health(struct call *call)
{
    enum { SERVING = 1, NOT_SERVING = 2 };
    struct slice service;
    if (!proto_find(call->request->body, TAG(1, BYTES), &service))
        return FAIL(&call->diag, ERR_INVALID, "malformed HealthCheckRequest");
    if (service.len > 0 && !schema_has_service(service)) {
        exchange_refuse_grpc(call->exchange, GRPC_NOT_FOUND, "no such service");
        return OK;
    }
    node_test_store(call->api->node);
    bool is_serving = node_trouble(call->api->node).is_serving;
    struct buf *out = &call->api->out;
    out->len = 0;
    proto_put_number(out, TAG(1, VARINT), is_serving ? SERVING : NOT_SERVING);
    exchange_reply_grpc(call->exchange, buf_slice(out));
    return OK;
}
