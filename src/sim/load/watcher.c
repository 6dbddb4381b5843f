#include "sim/load/watcher.h"

#include "base/json_read.h"
#include "net/client_http.h"

enum { LINE_LEN_MAX = 1 << 20 };

static const struct slice target =
    SLICE_INIT("/v1/dispatch/events?state=OFFERED,BILLED,UNFULFILLED,CANCELLED");

static const struct slice states[NEWS_KINDS] = {
    [NEWS_OFFERED] = SLICE_INIT("OFFERED"),
    [NEWS_BILLED] = SLICE_INIT("BILLED"),
    [NEWS_UNFULFILLED] = SLICE_INIT("UNFULFILLED"),
    [NEWS_CANCELLED] = SLICE_INIT("CANCELLED"),
};

struct watcher {
    struct run *run;
    watcher_handler *handle;
    void *context;
    struct http_client *client;
    struct http_call call;
    int64_t dial_us; /* TIME_NEVER while the call is under way. */
    bool has_begun;
    struct slice trouble; /* A negative `failure`, in words. */
    int failure;          /* The status that ended the stream for good, or 0. */
    struct buf partial;   /* The start of a line. */
    struct buf id;        /* The last one seen, perhaps of an event that is not whole yet. */
    struct buf cursor;    /* That of the last whole event. */
    struct arena arena;
};

static bool read_place(yyjson_val *trip, const char *name, struct point *out)
{
    yyjson_val *place = yyjson_obj_get(trip, name);
    return yyjson_is_obj(place) &&
           point_from_degrees(yyjson_get_num(yyjson_obj_get(place, "latitude")),
                              yyjson_get_num(yyjson_obj_get(place, "longitude")), out, NULL) == OK;
}

static void read_event(struct watcher *watcher, yyjson_val *object)
{
    yyjson_val *trip = yyjson_obj_get(object, "trip");
    struct slice state = json_slice(yyjson_obj_get(object, "state"));
    struct trip_notice event = {
        .trip = json_slice(yyjson_obj_get(object, "trip_uuid")),
        .ref_key = yyjson_get_uint(yyjson_obj_get(object, "ref_key")),
        .rider = json_slice(yyjson_obj_get(trip, "rider_uuid")),
    };
    while (event.news < NEWS_KINDS && !slice_eq(state, states[event.news]))
        event.news++;
    if (event.news == NEWS_OFFERED && read_place(trip, "pickup_location", &event.pickup)) {
        event.driver = json_slice(yyjson_obj_get(trip, "offered_driver"));
        if (!read_place(trip, "dropoff_location", &event.dropoff))
            event.dropoff = event.pickup;
    }
    if (event.news < NEWS_KINDS)
        watcher->handle(watcher->context, &event);
}

/* The server puts each event's JSON on one line. A blank line ends the event. */
static void read_line(struct watcher *watcher, struct slice line)
{
    line = slice_trim(line);
    if (slice_take_prefix(&line, SLICE("id:"))) {
        watcher->id.len = 0;
        buf_put(&watcher->id, slice_trim(line));
    } else if (slice_take_prefix(&line, SLICE("data:"))) {
        yyjson_val *object;
        struct diag why;
        if (json_parse_object(line, &watcher->arena, &object, &why) == OK)
            read_event(watcher, object);
        else
            tally_error(&watcher->run->tally, "event", 0, slice_of(why.text));
        arena_clear(&watcher->arena);
    } else if (line.len == 0 && watcher->id.len > 0) {
        watcher->cursor.len = 0;
        buf_put(&watcher->cursor, buf_slice(&watcher->id));
    }
}

static void on_piece(struct http_call *call, struct slice piece)
{
    struct watcher *watcher = CONTAINER_OF(call, struct watcher, call);
    watcher->has_begun = true;
    while (piece.len > 0 && watcher->failure == 0) {
        buf_put(&watcher->partial, slice_cut(&piece, '\n'));
        if (piece.data != NULL) { /* There was a newline. */
            read_line(watcher, buf_slice(&watcher->partial));
            watcher->partial.len = 0;
        } else if (watcher->partial.len > LINE_LEN_MAX) {
            watcher->failure = UV_EMSGSIZE;
            watcher->trouble = SLICE("an event is too long");
        }
    }
}

static void on_done(struct http_call *call, int status, struct slice body)
{
    struct watcher *watcher = CONTAINER_OF(call, struct watcher, call);
    watcher->trouble = status < 0 ? body : (struct slice){0};
    watcher->partial.len = watcher->id.len = 0;
    watcher->dial_us = run_now_us(watcher->run) + RUN_RETRY_US;
    if (!watcher->has_begun || status / 100 == 4)
        watcher->failure = status;
    else if (status < 0)
        tally_error(&watcher->run->tally, "event stream", 0, slice_of(uv_strerror(status)));
    else
        tally_error(&watcher->run->tally, "event stream", status, SLICE("the server ended it"));
}

struct watcher *watcher_new(struct run *run, watcher_handler *handle, void *context)
{
    struct watcher *watcher = NEW(struct watcher);
    watcher->run = run;
    watcher->handle = handle;
    watcher->context = context;
    watcher->client = http_client_new(run->hub, &run->endpoint);
    watcher->call = (struct http_call){.done = on_done, .streamed = on_piece};
    return watcher;
}

void watcher_free(struct watcher *watcher)
{
    http_client_free(watcher->client);
    buf_fini(&watcher->partial);
    buf_fini(&watcher->id);
    buf_fini(&watcher->cursor);
    arena_fini(&watcher->arena);
    free(watcher);
}

static void dial(struct watcher *watcher)
{
    struct buf headers = {0};
    if (watcher->cursor.len > 0)
        buf_printf(&headers, "Last-Event-ID: %.*s\r\n", SLICE_ARG(buf_slice(&watcher->cursor)));
    struct http_request request = {SLICE("GET"), target, .headers = buf_slice(&headers)};
    http_client_send(watcher->client, &request, &watcher->call);
    buf_fini(&headers);
    watcher->dial_us = TIME_NEVER;
}

enum err watcher_tick(struct watcher *watcher, int64_t now_us, struct diag *diag)
{
    const char *server = watcher->run->endpoint.authority;
    if (watcher->failure < 0)
        return FAIL(diag, ERR_UNAVAILABLE, "cannot reach a server at %s: %.*s; %s", server,
                    SLICE_ARG(watcher->trouble),
                    watcher->failure == UV_EPROTO ? "check the scheme of --url, and --ca-file"
                                                  : "start one with `hailer serve`, or give --url");
    if (watcher->failure == 401 || watcher->failure == 403)
        return FAIL(diag, ERR_FORBIDDEN,
                    "%s answered %d: give a service's token, by --token-file or HAILER_TOKEN",
                    server, watcher->failure);
    if (watcher->failure > 0)
        return FAIL(diag, ERR_UNAVAILABLE, "%s answered %d to GET /v1/dispatch/events", server,
                    watcher->failure);
    if (now_us >= watcher->dial_us)
        dial(watcher);
    return OK;
}

bool watcher_has_begun(const struct watcher *watcher)
{
    return watcher->has_begun;
}
