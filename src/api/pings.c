/* Pings over HTTP and gRPC, alone and in batches. */
#include "api/handlers.h"
#include "api/ping_json.h"
#include "api/ping_proto.h"
#include "base/json_write.h"

enum {
    BATCH_MAX = 25000,
    CHUNK_PINGS = 256, /* Decoded and applied together, while they are still in the cache. */
    USUAL_INTERVAL_SECONDS = 4,
};

/* A batch on its way to the node, and its reply on its way out. */
struct intake {
    struct call *call;
    size_t chunk_start; /* The index in the batch of pings[0]. */
    size_t chunk_len;
    size_t rejected;
    struct ping pings[CHUNK_PINGS];
};

/* Often enough that one lost ping does not take the driver off the map. */
static unsigned interval_seconds(const struct call *call)
{
    int64_t seconds = node_options(call->api->node)->supply.ttl_ms * 2 / 5 / 1000;
    return (unsigned)MAX(1, MIN(seconds, USUAL_INTERVAL_SECONDS));
}

static void begin_reply(struct call *call)
{
    if (call->request->is_grpc)
        call->api->out.len = 0;
    else
        json_begin(call->api);
}

static void end_reply(struct call *call, bool is_acknowledged)
{
    struct buf *out = &call->api->out;
    if (call->request->is_grpc) {
        proto_put_verdict(out, is_acknowledged, interval_seconds(call));
        exchange_reply_grpc(call->exchange, buf_slice(out));
        return;
    }
    buf_put(json_key(out, "acknowledged"), is_acknowledged ? SLICE("true") : SLICE("false"));
    buf_put_int(json_key(out, "next_reporting_interval_seconds"), interval_seconds(call));
    reply_json(call->exchange, 200, json_end(call->api));
}

static void on_refused(void *context, size_t index, enum err err, const char *reason)
{
    (void)err;
    struct intake *intake = context;
    struct buf *out = &intake->call->api->out;
    index += intake->chunk_start;
    intake->rejected++;
    if (intake->call->request->is_grpc) {
        proto_put_rejection(out, index, slice_of(reason));
        return;
    }
    json_item(out);
    buf_put_char(out, '{');
    buf_put_int(json_key(out, "index"), (int64_t)index);
    json_put_string(json_key(out, "reason"), slice_of(reason));
    buf_put_char(out, '}');
}

static enum err intake_begin(struct intake *intake, struct call *call, size_t count)
{
    if (count > BATCH_MAX)
        return FAIL(&call->diag, ERR_TOO_LARGE, "locations: %zu pings: expected at most %d a batch",
                    count, BATCH_MAX);
    intake->call = call;
    intake->chunk_start = intake->chunk_len = intake->rejected = 0;
    begin_reply(call);
    if (!call->request->is_grpc)
        buf_put_char(json_key(&call->api->out, "rejected"), '[');
    return OK;
}

static void intake_flush(struct intake *intake)
{
    node_ping(intake->call->api->node, intake->pings, intake->chunk_len, on_refused, intake);
    intake->chunk_start += intake->chunk_len;
    intake->chunk_len = 0;
}

/* Counts the ping just decoded into the chunk's next place, or rejects it for `problem`. */
static void intake_add(struct intake *intake, const char *problem)
{
    if (problem != NULL) {
        intake_flush(intake);
        on_refused(intake, 0, ERR_INVALID, problem);
        intake->chunk_start++;
    } else if (++intake->chunk_len == CHUNK_PINGS) {
        intake_flush(intake);
    }
}

static enum err intake_end(struct intake *intake)
{
    intake_flush(intake);
    if (!intake->call->request->is_grpc)
        buf_put_char(&intake->call->api->out, ']');
    end_reply(intake->call, intake->rejected == 0 || intake->rejected < intake->chunk_start);
    return OK;
}

static enum err take_one(struct call *call, const struct ping *ping)
{
    TRY(node_ping_one(call->api->node, ping, &call->diag));
    begin_reply(call);
    end_reply(call, true);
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
        enum err err = ping_from_json(item, &intake.pings[intake.chunk_len], &call->diag);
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
        bool ok = ping_from_proto(location, &intake.pings[intake.chunk_len]);
        intake_add(&intake, ok ? NULL : "malformed DriverLocationRequest");
    }
    return intake_end(&intake);
}
