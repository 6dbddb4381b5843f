#include "api/call.h"

#include "api/own.h"
#include "base/json_write.h"
#include "base/url.h"

static const int http_status[ERR_COUNT] = {
    [ERR_INVALID] = 400,     [ERR_UNAUTHENTICATED] = 401, [ERR_TOO_OFTEN] = 429,
    [ERR_FORBIDDEN] = 403,   [ERR_NOT_FOUND] = 404,       [ERR_CONFLICT] = 409,
    [ERR_GONE] = 410,        [ERR_TOO_LARGE] = 413,       [ERR_KEY_REUSED] = 422,
    [ERR_UNAVAILABLE] = 503, [ERR_CORRUPT] = 500,
};

enum err query_parse(struct call *call)
{
    struct slice rest = call->request->query;
    struct header raw;
    call->parameter_count = 0;
    while (url_query_next(&rest, &raw.name, &raw.value)) {
        if (call->parameter_count == CALL_PARAMETERS_MAX)
            return FAIL(&call->diag, ERR_INVALID, "expected at most %d query parameters",
                        CALL_PARAMETERS_MAX);
        struct header *parameter = &call->parameters[call->parameter_count++];
        parameter->name = raw.name;
        if (!url_decode(raw.value, true, &call->api->arena, &parameter->value))
            return FAIL(&call->diag, ERR_INVALID, "%.*s: malformed percent-encoding",
                        SLICE_ARG(raw.name));
    }
    return OK;
}

struct slice query_find(const struct call *call, const char *name)
{
    struct slice wanted = slice_of(name);
    for (size_t i = 0; i < call->parameter_count; i++)
        if (slice_eq(call->parameters[i].name, wanted))
            return call->parameters[i].value;
    return (struct slice){0};
}

enum err query_text(struct call *call, const char *name, size_t max_len, struct slice *out)
{
    struct slice text = query_find(call, name);
    if (text.len > max_len || !slice_is_utf8(text))
        return FAIL(&call->diag, ERR_INVALID, "%s: expected UTF-8 text of 1 to %zu bytes", name,
                    max_len);
    if (text.len > 0)
        *out = text;
    return OK;
}

enum err query_double(struct call *call, const char *name, double min, double max, double *out)
{
    struct slice text = query_find(call, name);
    if (text.len > 0 && (!slice_to_double(text, out) || *out < min || *out > max))
        return FAIL(&call->diag, ERR_INVALID, "%s: expected a number from %g to %g", name, min,
                    max);
    return OK;
}

enum err query_count(struct call *call, const char *name, size_t max, size_t *out)
{
    struct slice text = query_find(call, name);
    uint64_t count = *out;
    if (text.len > 0 && (!slice_to_u64(text, &count) || count < 1 || count > max))
        return FAIL(&call->diag, ERR_INVALID, "%s: expected a whole number from 1 to %zu", name,
                    max);
    *out = count;
    return OK;
}

enum err query_only(struct call *call, const char *names)
{
    for (size_t i = 0; i < call->parameter_count; i++) {
        bool is_known = false;
        for (struct slice rest = slice_of(names); rest.len > 0 && !is_known;)
            is_known = slice_eq(slice_cut(&rest, ' '), call->parameters[i].name);
        if (!is_known)
            return FAIL(&call->diag, ERR_INVALID, "%.*s: no such parameter; expected %s",
                        SLICE_ARG(call->parameters[i].name), *names ? names : "none");
    }
    return OK;
}

enum err query_id(struct call *call, const char *name, struct slice *out)
{
    *out = (struct slice){0};
    TRY(query_text(call, name, PERSON_ID_MAX, out));
    return out->len > 0 ? OK : FAIL(&call->diag, ERR_INVALID, "%s: required", name);
}

enum err query_degrees(struct call *call, const char *lat_name, const char *lng_name,
                       double *lat_deg, double *lng_deg)
{
    const double absent = 1000;
    *lat_deg = *lng_deg = absent;
    TRY(query_double(call, lat_name, -90, 90, lat_deg));
    TRY(query_double(call, lng_name, -180, 180, lng_deg));
    if (*lat_deg == absent || *lng_deg == absent)
        return FAIL(&call->diag, ERR_INVALID, "%s: required",
                    *lat_deg == absent ? lat_name : lng_name);
    return OK;
}

enum err query_point(struct call *call, struct point *out)
{
    double lat_deg;
    double lng_deg;
    TRY(query_degrees(call, "latitude", "longitude", &lat_deg, &lng_deg));
    return point_from_degrees(lat_deg, lng_deg, out, &call->diag);
}

struct buf *json_begin(struct api *api)
{
    api->out.len = 0;
    buf_put_char(&api->out, '{');
    return &api->out;
}

struct slice json_end(struct api *api)
{
    buf_put_char(&api->out, '}');
    return buf_slice(&api->out);
}

void json_put_cursor(struct buf *out, uint64_t cursor)
{
    if (cursor == 0)
        buf_put(json_key(out, "next_cursor"), SLICE("null"));
    else
        buf_printf(json_key(out, "next_cursor"), "\"%llu\"", (unsigned long long)cursor);
}

int http_status_of(enum err err)
{
    return http_status[err];
}

void reply_json(struct exchange *exchange, int status, struct slice json)
{
    exchange_reply(exchange, &(struct reply){status, SLICE("application/json"), .body = json});
}

void reply_error(struct exchange *exchange, enum err err, const char *detail)
{
    exchange_refuse(exchange, http_status[err], detail);
}

static struct buf *begin_message(struct api *api, struct slice type, struct slice id)
{
    struct buf *out = json_begin(api);
    json_put_string(json_key(out, "type"), type);
    if (id.len > 0)
        buf_put(json_key(out, "id"), id);
    return out;
}

void send_error(struct api *api, struct websocket *socket, struct slice id, enum err err,
                const char *detail)
{
    struct buf *out = begin_message(api, SLICE("error"), id);
    buf_put_int(json_key(out, "status"), http_status[err]);
    json_put_string(json_key(out, "detail"), slice_of(detail));
    websocket_send(socket, json_end(api));
}

void send_trip(struct api *api, struct websocket *socket, struct slice type, struct slice id,
               const struct identity *who, const struct trip *trip)
{
    struct buf *out = begin_message(api, type, id);
    own_put_trip(json_key(out, "trip"), who, trip);
    if (slice_eq(type, SLICE("offer")))
        buf_put_int(json_key(out, "expires_at_epoch_ms"), trip->status.offer_expires_at_ms);
    websocket_send(socket, json_end(api));
}
