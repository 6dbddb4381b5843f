/* Pings over HTTP and gRPC, alone and in batches. */
#include "api/access.h"
#include "api/handlers.h"
#include "api/own.h"
#include "api/ping_json.h"
#include "api/ping_proto.h"
#include "base/json_write.h"

enum {
    BATCH_MAX = 25000,
    CHUNK_PINGS = 256, /* Decoded and applied together, while they are still in the cache. */
};

/* Whom to answer, and how. */
struct sender {
    struct api *api;
    struct exchange *exchange;
    bool is_grpc, is_batch;
};

/* A batch on its way to the node. */
struct intake {
    struct call *call;
    struct ping_batch *batch;
    size_t len;
    struct ping pings[CHUNK_PINGS];
};

static bool is_acknowledged(const struct verdict *verdict)
{
    return verdict->refused == 0 || verdict->refused < verdict->count;
}

static void reply_in_proto(const struct sender *sender, const struct verdict *verdict)
{
    struct buf *out = &sender->api->out;
    out->len = 0;
    for (size_t i = 0; i < verdict->refused; i++)
        proto_put_rejection(out, verdict->refusals[i].index, slice_of(verdict->refusals[i].reason));
    proto_put_verdict(out, is_acknowledged(verdict), node_ping_seconds(sender->api->node));
    exchange_reply_grpc(sender->exchange, buf_slice(out));
}

static void put_rejections(struct buf *out, const struct verdict *verdict)
{
    buf_put_char(json_key(out, "rejected"), '[');
    for (size_t i = 0; i < verdict->refused; i++) {
        json_item(out);
        buf_put_char(out, '{');
        buf_put_int(json_key(out, "index"), verdict->refusals[i].index);
        json_put_string(json_key(out, "reason"), slice_of(verdict->refusals[i].reason));
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
}

static void reply_in_json(const struct sender *sender, const struct verdict *verdict)
{
    struct buf *out = json_begin(sender->api);
    if (sender->is_batch)
        put_rejections(out, verdict);
    json_put_bool(json_key(out, "acknowledged"), is_acknowledged(verdict));
    buf_put_int(json_key(out, "next_reporting_interval_seconds"),
                node_ping_seconds(sender->api->node));
    reply_json(sender->exchange, 200, json_end(sender->api));
}

static void on_verdict(void *context, const struct verdict *verdict)
{
    const struct sender *sender = context;
    if (verdict->is_lost)
        reply_error(sender->exchange, ERR_UNAVAILABLE, PING_LOST);
    else if (!sender->is_batch && verdict->refused > 0)
        reply_error(sender->exchange, verdict->refusals->err, verdict->refusals->reason);
    else if (sender->is_grpc)
        reply_in_proto(sender, verdict);
    else
        reply_in_json(sender, verdict);
}

static struct ping_batch *begin(const struct call *call, bool is_batch)
{
    struct sender sender = {call->api, call->exchange, call->request->is_grpc, is_batch};
    return node_begin_pings(call->api->node, on_verdict, &sender, sizeof sender);
}

static enum err intake_begin(struct intake *intake, struct call *call, size_t count)
{
    if (count > BATCH_MAX)
        return FAIL(&call->diag, ERR_TOO_LARGE, "locations: %zu pings: expected at most %d a batch",
                    count, BATCH_MAX);
    access_charge_items(call->api, call->who, count);
    intake->call = call;
    intake->batch = begin(call, true);
    intake->len = 0;
    return OK;
}

static void intake_flush(struct intake *intake)
{
    node_add_pings(intake->batch, intake->pings, intake->len);
    intake->len = 0;
}

/* Counts the ping just decoded into the chunk's next place, or rejects it for `problem`. */
static void intake_add(struct intake *intake, const char *problem)
{
    struct call *call = intake->call;
    if (problem == NULL &&
        own_ping(call->api, call->who, &intake->pings[intake->len], &call->diag) != OK)
        problem = call->diag.text;
    if (problem != NULL) {
        intake_flush(intake);
        node_add_bad_ping(intake->batch, problem);
    } else if (++intake->len == CHUNK_PINGS) {
        intake_flush(intake);
    }
}

static enum err intake_end(struct intake *intake)
{
    intake_flush(intake);
    node_end_pings(intake->batch);
    return OK;
}

static enum err take_one(struct call *call, struct ping *ping)
{
    TRY(own_ping(call->api, call->who, ping, &call->diag));
    struct ping_batch *batch = begin(call, false);
    node_add_pings(batch, ping, 1);
    node_end_pings(batch);
    return OK;
}

enum err post_pings(struct call *call)
{
    yyjson_val *body;
    TRY(json_parse_object(call->request->body, &call->api->arena, &body, &call->diag));
    yyjson_val *locations = yyjson_obj_get(body, "locations");
    if (locations == NULL) {
        struct ping ping;
        TRY(ping_from_json(body, &ping, &call->diag));
        return take_one(call, &ping);
    }
    if (!yyjson_is_arr(locations))
        return FAIL(&call->diag, ERR_INVALID, "locations: expected an array");

    struct intake intake;
    TRY(intake_begin(&intake, call, yyjson_arr_size(locations)));
    yyjson_arr_iter items = yyjson_arr_iter_with(locations);
    for (yyjson_val *item; (item = yyjson_arr_iter_next(&items)) != NULL;) {
        enum err err = ping_from_json(item, &intake.pings[intake.len], &call->diag);
        intake_add(&intake, err == OK ? NULL : call->diag.text);
    }
    return intake_end(&intake);
}

enum err grpc_ping(struct call *call)
{
    struct ping ping;
    if (!ping_from_proto(call->request->body, &ping))
        return FAIL(&call->diag, ERR_INVALID, "malformed DriverLocationRequest");
    return take_one(call, &ping);
}

enum err grpc_ping_batch(struct call *call)
{
    /* A batch that is refused whole must have changed nothing, so count it first. */
    struct slice rest = call->request->body;
    struct slice location;
    size_t count = 0;
    while (proto_next_location(&rest, &location))
        count++;
    if (rest.len > 0)
        return FAIL(&call->diag, ERR_INVALID, "malformed BatchDriverLocationRequest");

    struct intake intake;
    TRY(intake_begin(&intake, call, count));
    for (rest = call->request->body; proto_next_location(&rest, &location);) {
        bool ok = ping_from_proto(location, &intake.pings[intake.len]);
        intake_add(&intake, ok ? NULL : "malformed DriverLocationRequest");
    }
    return intake_end(&intake);
}
