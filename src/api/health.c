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
