#include "base/url.h"
#include "live.h"

#include <ftw.h>
#include <stdio.h>

#include "api/api.h"
#include "api/token.h"
#include "base/system.h"
#include "net/exchange.h"
#include "node/parts.h"

enum { INPUTS_PER_NODE = 1000, TURN_MS = 5, HEADERS_MAX = 8 };

/* The seeds' times are near this one. */
#define START_MS INT64_C(1800000000000)

static struct live {
    uv_loop_t loop;
    char folder[32];
    struct tariff tariff;
    struct triggers triggers;
    struct node *node;
    struct api *open_api, *guarded_api;
    struct token_key *key;
    struct list exchanges, answered;
    unsigned inputs;
    bool is_ready;
    char trip[TRIP_ID_LEN];
} live;

static const struct console_options console = {"https://{s}.tiles.example/{z}/{x}/{y}.png", ""};
static const struct access_options open_access = {0};
static const struct access_options guarded_access = {
    .secret = "a secret that the fuzzer does not know",
    .origins = {(const char *[]){"https://app.example"}, 1},
    .user_rate = 50,
};

static _Atomic int64_t now_ms;

STAND_IN(read_clock, system_epoch_ms);
int64_t read_clock(void)
{
    return now_ms;
}

/* The node */

static void on_ready(void *context, enum err err, const char *detail)
{
    (void)context, (void)detail;
    ASSERT(err == OK);
    live.is_ready = true;
}

static void open_node(const char *ring_address)
{
    static const char *indexes[] = {"by_city=profile:city,age"};
    live = (struct live){.folder = "/dev/shm/hailer-fuzz-XXXXXX"};
    now_ms = START_MS;
    list_init(&live.exchanges);
    list_init(&live.answered);
    uv_loop_init(&live.loop);
    ASSERT(mkdtemp(live.folder) != NULL);
    ASSERT(tariff_init(&live.tariff, SLICE("USD"), NULL) == OK);
    ASSERT(tariff_add_rate(&live.tariff, SLICE("*=250,120,30"), NULL) == OK);
    struct trigger_options triggers = {.indexes = {indexes, 1}, .patience_ms = 1000};
    ASSERT(triggers_init(&live.triggers, &triggers, &live.tariff, NULL) == OK);

    struct node_options options = {
        .store.folder = live.folder,
        .supply = {.ttl_ms = 2000, .default_category = SLICE("UBER_X")},
        .dispatch = {.offer_timeout_ms = 500, 1000, 2000},
        .eta = {.speed_mps = 8, .detour = 1.3},
        .balance = {.wait_worth = 5, .interval_ms = 1000, .speed_mps = 6},
        .overload_delay_ms = 3600000,
        .tariff = &live.tariff,
        .triggers = &live.triggers,
        .ring.listen = ring_address,
        .ready = on_ready,
    };
    struct diag diag;
    ASSERT(node_open(&live.loop, &options, &live.node, &diag) == OK);
    live.open_api = api_new(&live.loop, live.node, NULL, &open_access, &console);
    live.guarded_api = api_new(&live.loop, live.node, NULL, &guarded_access, &console);
    live.key = token_key_new(slice_of(guarded_access.secret));
    while (!live.is_ready)
        uv_run(&live.loop, UV_RUN_ONCE);
}

static int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
    (void)stat, (void)type, (void)walk;
    return remove(path);
}

static void close_node(void)
{
    node_close(live.node);
    exchange_abandon_all(&live.exchanges);
    exchange_abandon_all(&live.answered);
    api_close(live.open_api);
    api_close(live.guarded_api);
    uv_run(&live.loop, UV_RUN_DEFAULT);
    api_free(live.open_api);
    api_free(live.guarded_api);
    token_key_free(live.key);
    node_free(live.node);
    ASSERT(uv_loop_close(&live.loop) == 0);
    triggers_fini(&live.triggers);
    tariff_fini(&live.tariff);
    nftw(live.folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

void live_begin(const char *ring_address)
{
    if (live.node == NULL) {
        open_node(ring_address);
        atexit(close_node);
    } else if (live.inputs == INPUTS_PER_NODE) {
        close_node();
        open_node(ring_address);
    }
    live.inputs++;
    exchange_abandon_all(&live.exchanges); /* The last input's clients leave. */
}

void live_settle(void)
{
    now_ms += TURN_MS;
    uv_run(&live.loop, UV_RUN_NOWAIT);
    store_drain(live.node->store);
    uv_run(&live.loop, UV_RUN_NOWAIT);
    store_drain(live.node->store);
    exchange_abandon_all(&live.answered);
}

/* Replies */

void live_hear(struct slice json)
{
    const struct slice key = SLICE("\"trip_uuid\":\"");
    ASSERT(is_json(json));
    const char *at = memmem(json.data, json.len, key.data, key.len);
    if (at != NULL && at + key.len + TRIP_ID_LEN < json.data + json.len)
        memcpy(live.trip, at + key.len, TRIP_ID_LEN);
}

static void on_end(struct exchange *exchange)
{
    list_remove(&exchange->link);
    list_push(&live.answered, &exchange->link);
}

static void on_reply(struct exchange *exchange, const struct reply *reply)
{
    ASSERT(reply->status >= 200 && reply->status != 500);
    if (reply->body.len > 0 && memmem(reply->content_type.data, reply->content_type.len, "json", 4))
        live_hear(reply->body);
    on_end(exchange);
}

static void on_grpc_reply(struct exchange *exchange, enum grpc_status status, struct slice payload)
{
    ASSERT(status == GRPC_OK || (status != GRPC_INTERNAL && slice_is_utf8(payload)));
    on_end(exchange);
}

static void on_streamed(struct exchange *exchange, struct slice bytes)
{
    (void)exchange;
    ASSERT(slice_is_utf8(bytes));
}

static size_t no_backlog(const struct exchange *exchange)
{
    (void)exchange;
    return 0;
}

/* Requests */

struct slice live_expand(struct slice text)
{
    struct buf out = {0};
    while (text.len > 0) {
        buf_put(&out, slice_cut(&text, '$'));
        if (slice_take_prefix(&text, SLICE("T")))
            buf_put(&out, (struct slice){live.trip, TRIP_ID_LEN});
        else if (slice_take_prefix(&text, SLICE("N")))
            buf_put_int(&out, live.inputs);
        else if (text.data != NULL)
            buf_put_char(&out, '$');
    }
    struct slice expanded = {exact_copy(buf_slice(&out)), out.len};
    buf_fini(&out);
    return expanded;
}

static struct request parse_request(struct slice text, struct header headers[HEADERS_MAX])
{
    struct slice line = slice_cut(&text, '\n');
    struct request request = {.method = slice_cut(&line, ' '), .body = text, .headers = headers};
    url_split_target(slice_cut(&line, ' '), &request.path, &request.query);
    while (line.len > 0 && request.header_count < HEADERS_MAX) {
        struct header *header = &headers[request.header_count++];
        header->value = slice_cut(&line, ' ');
        header->name = slice_cut(&header->value, ':');
    }
    request.is_grpc = slice_eq(request.method, SLICE("GRPC"));
    request.wants_websocket = slice_eq(request.method, SLICE("SOCKET"));
    if (request.is_grpc || request.wants_websocket)
        request.method = request.is_grpc ? SLICE("POST") : SLICE("GET");
    return request;
}

/* Gives a header "Authorization:ROLE" that role's token, which it keeps in `room`. */
static void authorize(struct header *header, struct buf *room)
{
    char subject[16];
    struct identity who;
    snprintf(subject, sizeof subject, "%c%u", slice_eq(header->value, SLICE("driver")) ? 'd' : 'r',
             live.inputs);
    if (identity_init(&who, header->value, slice_of(subject), (struct slice){0}, NULL) != OK)
        return;
    who.expires_at_ms = 2 * START_MS;
    buf_put(room, SLICE("Bearer "));
    token_put(room, live.key, &who);
    header->value = buf_slice(room);
}

void live_request(struct slice text)
{
    static const struct exchange_transport transport = {.reply = on_reply,
                                                        .reply_grpc = on_grpc_reply,
                                                        .begin = on_streamed,
                                                        .write = on_streamed,
                                                        .end = on_end,
                                                        .backlog = no_backlog};
    struct header headers[HEADERS_MAX];
    text = live_expand(text);
    struct request request = parse_request(text, headers);
    struct exchange *exchange = NEW(struct exchange);
    *exchange = (struct exchange){&transport, .is_held = true, .is_grpc = request.is_grpc};
    list_push(&live.exchanges, &exchange->link);

    struct buf token = {0};
    bool is_guarded = request.header_count > 0 && slice_eq(headers->name, SLICE("Authorization"));
    if (is_guarded)
        authorize(headers, &token);
    api_handle(is_guarded ? live.guarded_api : live.open_api, exchange, &request);
    buf_fini(&token);
    free((void *)text.data);
    live_settle();
}
