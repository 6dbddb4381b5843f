/* /v1/suspensions */
#include "node/suspensions.h"

#include "api/handlers.h"
#include "base/json_write.h"
#include "base/system.h"

enum { DEFAULT_PAGE = 100, PAGE_MAX = 1000 };

/* A change whose reply comes later. */
struct pending {
    struct api *api;
    struct exchange *exchange;
    struct suspension change;
};

static void reply_with(struct api *api, struct exchange *exchange,
                       const struct suspension *suspension)
{
    api->out.len = 0;
    suspension_put_json(&api->out, suspension);
    reply_json(exchange, 200, buf_slice(&api->out));
}

static void on_stored(void *context, enum err err, const char *detail)
{
    struct pending *pending = context;
    if (err == OK)
        reply_with(pending->api, pending->exchange, &pending->change);
    else
        reply_error(pending->exchange, err, detail);
    free(pending);
}

static enum err store_change(struct call *call, struct slice reason, int64_t since_ms)
{
    struct pending *pending = NEW(struct pending);
    pending->api = call->api;
    pending->exchange = call->exchange;
    enum err err =
        suspension_init(&pending->change, call->segments[0], reason, since_ms, &call->diag);
    if (err == OK)
        err = suspensions_put(node_suspensions(call->api->node), &pending->change, on_stored,
                              pending, &call->diag);
    if (err != OK)
        free(pending);
    return err;
}

enum err put_suspension(struct call *call)
{
    struct slice text = call->request->body.len > 0 ? call->request->body : SLICE("{}");
    struct slice reason = {0};
    yyjson_val *body, *value;
    TRY(json_parse_object(text, &call->api->arena, &body, &call->diag));
    TRY(json_pick_strictly(body, "the suspension", &SLICE("reason"), &value, 1, &call->diag));
    TRY(json_get_text(value, "reason", 0, SUSPENSION_REASON_MAX, &reason, &call->diag));
    return store_change(call, reason, system_epoch_ms());
}

enum err delete_suspension(struct call *call)
{
    return store_change(call, (struct slice){0}, 0);
}

enum err get_suspension(struct call *call)
{
    struct suspension none;
    TRY(suspension_init(&none, call->segments[0], (struct slice){0}, 0, &call->diag));
    const struct suspension *found =
        suspensions_find(node_suspensions(call->api->node), call->segments[0]);
    reply_with(call->api, call->exchange, found != NULL ? found : &none);
    return OK;
}

enum err get_suspensions(struct call *call)
{
    size_t limit = DEFAULT_PAGE;
    size_t after = 0;
    TRY(query_only(call, "limit cursor"));
    TRY(query_count(call, "limit", PAGE_MAX, &limit));
    if (query_count(call, "cursor", INT64_MAX, &after) != OK)
        return FAIL(&call->diag, ERR_INVALID, "cursor: expected the next_cursor of the last page");

    const struct suspension *page[PAGE_MAX];
    uint64_t cursor = after;
    size_t count = suspensions_list(node_suspensions(call->api->node), &cursor, page, limit);
    struct buf *out = json_begin(call->api);
    buf_put_char(json_key(out, "suspensions"), '[');
    for (size_t i = 0; i < count; i++) {
        json_item(out);
        suspension_put_json(out, page[i]);
    }
    buf_put_char(out, ']');
    json_put_cursor(out, cursor);
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}
