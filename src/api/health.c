/* /healthz and /readyz. */
#include "api/handlers.h"
#include "base/json_write.h"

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
