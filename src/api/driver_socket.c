/* /driver: a phone's pings and steps come in; its offers, trip updates and hints go out. */
#include "api/handlers.h"
#include "api/own.h"
#include "api/ping_json.h"
#include "api/session.h"
#include "base/json_write.h"

enum { STEPS_AT_ONCE = 64, PINGS_AT_ONCE = 4096, MESSAGE_ID_MAX = 256 };

/* Outlives its socket until its last ping and step are answered. */
struct phone {
    struct watch watch; /* Its key is the driver's id. */
    struct api *api;
    struct websocket *socket; /* NULL once closed. */
    struct session *session;
    struct list waiting; /* Steps that must not overtake the pings on their way. */
    uint16_t steps, pings;
    bool has_pinged;
    bool is_slowed; /* It was last asked to report less often than usual. */
    uint8_t category_len;
    char category[CATEGORY_MAX];
};

struct pending_step {
    struct caller caller;
    struct phone *phone;
    struct trip_id trip;
    struct trip_step step;
    char *text;
    size_t id_len;
    char id[];
};

/* Only as much of it is kept as the id fills. */
struct pending_ping {
    struct phone *phone;
    size_t category_len, id_len;
    char category[CATEGORY_MAX];
    char id[MESSAGE_ID_MAX];
};

/* A ping that is still on its way must not put the driver back on the map afterwards. */
static void free_if_done(struct phone *phone)
{
    if (phone->socket != NULL || phone->pings > 0)
        return;
    if (phone->watch.topic != NULL)
        node_close_socket(phone->api->node, &phone->watch);
    if (phone->steps == 0)
        free(phone);
}

static void on_changed(struct watch *watch, const struct trip *trip)
{
    struct phone *phone = CONTAINER_OF(watch, struct phone, watch);
    struct slice type = trip->status.state == TRIP_OFFERED ? SLICE("offer") : SLICE("trip");
    if (phone->socket == NULL || !node_is_newest_socket(phone->api->node, watch))
        return;
    const struct identity *who = session_who(phone->session);
    if (who->role == ROLE_SERVICE || trip->status.state != TRIP_BILLED)
        send_trip(phone->api, phone->socket, type, (struct slice){0}, who, trip);
}

static void on_hinted(struct watch *watch, struct slice json)
{
    const struct phone *phone = CONTAINER_OF(watch, struct phone, watch);
    if (phone->socket != NULL)
        websocket_send(phone->socket, json);
}

static void answer_step(struct phone *phone, struct slice id, struct failure failure,
                        const struct trip *trip)
{
    const struct identity *who = session_who(phone->session);
    if (failure.err == OK) {
        send_trip(phone->api, phone->socket, SLICE("reply"), id, who, trip);
        return;
    }
    failure = own_failure(who, failure, trip);
    send_error(phone->api, phone->socket, id, failure.err, failure.detail);
}

static void on_step_done(struct caller *caller, enum err err, const struct trip *trip,
                         const char *detail)
{
    struct pending_step *pending = CONTAINER_OF(caller, struct pending_step, caller);
    struct phone *phone = pending->phone;
    if (phone->socket != NULL)
        answer_step(phone, (struct slice){pending->id, pending->id_len},
                    (struct failure){err, detail}, trip);
    free(pending->text);
    free(pending);
    phone->steps--;
    free_if_done(phone);
}

static void submit_steps(struct phone *phone)
{
    while (!list_is_empty(&phone->waiting)) {
        struct pending_step *pending =
            CONTAINER_OF(list_shift(&phone->waiting), struct pending_step, caller.link);
        node_step(phone->api->node, pending->trip, &pending->step, &pending->caller);
    }
}

static enum err take_step(struct phone *phone, struct slice verb, yyjson_val *message,
                          struct slice id, struct diag *diag)
{
    struct trip_step step;
    struct trip_id trip;
    enum err err =
        trip_step_parse(verb, message, watch_key(&phone->watch), &phone->api->arena, &step, diag);
    if (err == ERR_NOT_FOUND)
        return FAIL(diag, ERR_INVALID,
                    "type: expected accept, decline, arrive, start, complete or cancel");
    TRY(err);
    TRY(own_step(session_who(phone->session), &step, diag));
    if (!trip_id_parse(json_slice(yyjson_obj_get(message, "trip_uuid")), &trip))
        return FAIL(diag, ERR_INVALID, "trip_uuid: expected trip_ and a UUID");
    TRY(node_admit(phone->api->node, URGENCY_TRIP, diag));
    if (phone->steps == STEPS_AT_ONCE)
        return FAIL(diag, ERR_UNAVAILABLE, "%d steps await their replies, which is the limit",
                    STEPS_AT_ONCE);

    struct pending_step *pending = mem_alloc(sizeof *pending + id.len);
    *pending = (struct pending_step){
        .caller.done = on_step_done, .phone = phone, .trip = trip, .step = step, .id_len = id.len};
    struct slice *texts[] = {&pending->step.person, &pending->step.reason, &pending->step.meter};
    pending->text = slice_own(texts, ARRAY_LEN(texts));
    if (id.len > 0)
        memcpy(pending->id, id.data, id.len);
    phone->steps++;
    list_push(&phone->waiting, &pending->caller.link);
    if (phone->pings == 0)
        submit_steps(phone);
    return OK;
}

static void on_verdict(void *context, const struct verdict *verdict)
{
    const struct pending_ping *pending = context;
    struct phone *phone = pending->phone;
    const struct refusal lost = {0, ERR_UNAVAILABLE, PING_LOST};
    const struct refusal *refusal = verdict->is_lost ? &lost : verdict->refusals;
    if (!verdict->is_lost && verdict->refused == 0) {
        /* The category of the address holds only until a ping names another. */
        memcpy(phone->category, pending->category, pending->category_len);
        phone->category_len = (uint8_t)pending->category_len;
        phone->has_pinged = true;
    } else if (phone->socket != NULL) {
        send_error(phone->api, phone->socket, (struct slice){pending->id, pending->id_len},
                   refusal->err, refusal->reason);
    }
    if (phone->pings == 1) /* While it still counts, no step's end can free the phone. */
        submit_steps(phone);
    phone->pings--;
    free_if_done(phone);
}

/* A ping on a socket has no reply, so the phone is told only when the interval changes. */
static void set_pace(struct phone *phone)
{
    unsigned seconds = node_ping_seconds(phone->api->node);
    if (phone->is_slowed == (seconds > node_usual_ping_seconds(phone->api->node)))
        return;
    phone->is_slowed = !phone->is_slowed;
    struct buf *out = json_begin(phone->api);
    json_put_string(json_key(out, "type"), SLICE("pace"));
    buf_put_int(json_key(out, "next_reporting_interval_seconds"), seconds);
    websocket_send(phone->socket, json_end(phone->api));
}

static enum err take_ping(struct phone *phone, yyjson_val *message, struct slice id,
                          struct diag *diag)
{
    struct ping ping;
    TRY(ping_from_json(message, &ping, diag));
    if (ping.driver.len > 0 && !slice_eq(ping.driver, watch_key(&phone->watch)))
        return FAIL(diag, ERR_FORBIDDEN, "driver_uuid: this socket is another driver's");
    if (phone->pings == PINGS_AT_ONCE)
        return FAIL(diag, ERR_UNAVAILABLE, PING_LOST);
    TRY(node_admit(phone->api->node, URGENCY_PING, diag));
    set_pace(phone);
    ping.driver = watch_key(&phone->watch);
    if (ping.category.len == 0)
        ping.category = (struct slice){phone->category, phone->category_len};
    TRY(own_category(phone->api, session_who(phone->session), &ping.category, diag));
    ping.is_back = !phone->has_pinged; /* Even if the last word was OFFLINE. */

    struct pending_ping pending = {
        .phone = phone, .category_len = ping.category.len, .id_len = id.len};
    memcpy(pending.category, ping.category.data, ping.category.len);
    if (id.len > 0)
        memcpy(pending.id, id.data, id.len);
    phone->pings++;
    struct ping_batch *batch = node_begin_pings(phone->api->node, on_verdict, &pending,
                                                offsetof(struct pending_ping, id) + id.len);
    node_add_pings(batch, &ping, 1);
    node_end_pings(batch);
    return OK;
}

static enum err read_message(struct slice text, struct arena *arena, yyjson_val **message,
                             struct slice *id, struct diag *diag)
{
    TRY(json_parse_object(text, arena, message, diag));
    yyjson_val *given_id = yyjson_obj_get(*message, "id");
    if (given_id != NULL)
        *id = json_compact(given_id, arena);
    if (id->len > MESSAGE_ID_MAX)
        return FAIL(diag, ERR_INVALID, "id: expected at most %d bytes", MESSAGE_ID_MAX);
    return OK;
}

static enum err take_message(struct phone *phone, struct slice text, struct slice *id,
                             struct diag *diag)
{
    yyjson_val *message;
    enum err err = read_message(text, &phone->api->arena, &message, id, diag);
    TRY(session_admit(phone->session, diag)); /* Bad messages count too. */
    TRY(err);

    struct slice type = json_slice(yyjson_obj_get(message, "type"));
    if (type.len == 0 || slice_eq(type, SLICE("ping")))
        return take_ping(phone, message, *id, diag);
    return take_step(phone, type, message, *id, diag);
}

static void on_message(void *context, struct slice text)
{
    struct phone *phone = context;
    struct slice id = {0};
    struct diag diag;
    enum err err = take_message(phone, text, &id, &diag);
    if (err != OK)
        send_error(phone->api, phone->socket, id, err, diag.text);
    arena_clear(&phone->api->arena);
}

static void on_closed(void *context)
{
    struct phone *phone = context;
    session_free(phone->session);
    phone->socket = NULL;
    phone->api->driver_sockets--;
    free_if_done(phone);
}

enum err open_driver_socket(struct call *call)
{
    static const struct websocket_handlers handlers = {on_message, on_closed};
    struct slice driver;
    struct slice category = SLICE("");
    TRY(own_query_id(call, "id", &driver));
    TRY(query_text(call, "vehicle_category", CATEGORY_MAX, &category));
    TRY(own_category(call->api, call->who, &category, &call->diag));

    struct phone *phone = NEW(struct phone);
    phone->api = call->api;
    list_init(&phone->waiting);
    phone->category_len = (uint8_t)category.len;
    memcpy(phone->category, category.data, category.len);
    phone->socket = session_upgrade(call, &handlers, phone, &phone->session);
    call->api->driver_sockets++;
    phone->watch.changed = on_changed;
    phone->watch.hinted = on_hinted;
    node_open_socket(call->api->node, &phone->watch, driver);

    const struct trip *trip = node_trip_of(call->api->node, driver);
    struct hint hint;
    if (trip != NULL) {
        on_changed(&phone->watch, trip);
    } else if (node_hint_of(call->api->node, driver, &hint)) {
        call->api->out.len = 0;
        hint_put_json(&call->api->out, driver, &hint);
        on_hinted(&phone->watch, buf_slice(&call->api->out));
    }
    return OK;
}
