/* /rider: once a second, the cars nearby, or the one car of a trip.
 *
 * Riders sit on a wheel that turns once a second, so that their pushes spread over it. */
#include "api/access.h"
#include "api/handlers.h"
#include "api/own.h"
#include "api/session.h"
#include "base/json_write.h"
#include "net/websocket_frame.h"
#include "trip/view.h"

enum {
    SLOTS = 100,
    SLOT_MS = 1000 / SLOTS,
    /* A slot takes this many more riders than its share before newcomers go to the next. */
    SLOT_SLACK = 16,
    CARS_MAX = 5000,
    /* A rider who has this much unread skips pushes: each is worthless once the next is due. */
    BACKLOG_MAX = 16 << 10,
};

#define DEFAULT_KM 2.0
#define KM_MAX (SEARCH_RADIUS_MAX_M / 1000.0)

struct riders {
    struct api *api;
    uv_timer_t timer;
    uint64_t turned; /* The last slot served, counted from the start of the loop's clock. */
    size_t count;
    struct {
        struct list riders;
        size_t count;
    } slots[SLOTS];
};

/* Outlives its socket until its trip and its cars have been looked up. */
struct rider {
    struct api *api;
    struct websocket *socket; /* NULL once closed. */
    struct session *session;
    struct list link;
    size_t slot;
    struct search search;
    char category[CATEGORY_MAX];
    struct seeker seeker;
    bool is_seeking;
    bool was_shed; /* Its last push. */

    /* With a trip to follow. */
    struct watch watch;
    struct caller lookup;
    bool is_looking_up;
    uint32_t ref; /* Of the last status sent. */
    uint8_t driver_len;
    char driver[DRIVER_ID_MAX];
};

static void free_if_done(struct rider *rider)
{
    if (rider->socket == NULL && !rider->is_looking_up && !rider->is_seeking)
        free(rider);
}

static void send_cars(struct rider *rider, struct found found)
{
    const struct sighting *cars = found.drivers;
    struct buf *out = json_begin(rider->api);
    buf_put_char(json_key(out, "drivers"), '[');
    for (size_t i = 0; i < MIN(found.count, CARS_MAX); i++) {
        json_item(out);
        buf_put_char(out, '{');
        json_put_string(json_key(out, "driver"), cars[i].driver);
        json_put_decimal(json_key(out, "lat"), cars[i].at.lat_e7, POINT_DECIMALS);
        json_put_decimal(json_key(out, "lng"), cars[i].at.lng_e7, POINT_DECIMALS);
        buf_put_int(json_key(out, "at"), cars[i].at_ms);
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
    if (found.count > CARS_MAX)
        json_put_bool(json_key(out, "truncated"), true);
    if (found.is_partial)
        json_put_bool(json_key(out, "partial"), true);
    websocket_send(rider->socket, json_end(rider->api));
}

static void on_cars(struct seeker *seeker, struct found found)
{
    struct rider *rider = CONTAINER_OF(seeker, struct rider, seeker);
    rider->is_seeking = false;
    if (rider->watch.topic != NULL && found.count > 0 &&
        !slice_eq(found.drivers->driver, (struct slice){rider->driver, rider->driver_len}))
        found.count = 0; /* The trip has lost that driver meanwhile. */
    if (rider->socket != NULL && rider->watch.topic == NULL)
        found = own_cars(rider->api, session_who(rider->session), found);
    if (rider->socket != NULL)
        send_cars(rider, found);
    free_if_done(rider);
}

/* Of a run of pushes that are shed, the rider is told once. */
static bool is_shed(struct rider *rider)
{
    struct diag diag;
    enum urgency urgency = rider->watch.topic != NULL ? URGENCY_TRIP : URGENCY_SEARCH;
    enum err err = node_admit(rider->api->node, urgency, &diag);
    if (err != OK && !rider->was_shed)
        send_error(rider->api, rider->socket, (struct slice){0}, err, diag.text);
    rider->was_shed = err != OK;
    return rider->was_shed;
}

static void push_cars(struct rider *rider)
{
    if (rider->is_seeking || websocket_backlog(rider->socket) > BACKLOG_MAX || is_shed(rider))
        return;
    if (rider->watch.topic != NULL && rider->driver_len == 0) {
        send_cars(rider, (struct found){0});
        return;
    }
    if (rider->watch.topic == NULL && access_is_in_debt(rider->api, session_who(rider->session)))
        return;
    struct inquiry inquiry = {rider->search, CARS_MAX + 1, {rider->driver, rider->driver_len}};
    rider->seeker.done = on_cars;
    rider->is_seeking = true;
    node_seek(rider->api->node, &inquiry, 1, &rider->seeker);
}

static void on_turn(uv_timer_t *timer)
{
    struct riders *riders = timer->data;
    uint64_t now = uv_now(timer->loop) / SLOT_MS;
    if (now - riders->turned > SLOTS)
        riders->turned = now - SLOTS;
    while (riders->turned < now) {
        struct list *due = &riders->slots[++riders->turned % SLOTS].riders;
        LIST_EACH (link, due)
            push_cars(CONTAINER_OF(link, struct rider, link));
    }
}

/* A newcomer's next push is a second away, or a little sooner if that slot is crowded. */
static void seat(struct riders *riders, struct rider *rider)
{
    if (riders->count++ == 0) {
        riders->turned = uv_now(riders->timer.loop) / SLOT_MS;
        uv_timer_start(&riders->timer, on_turn, SLOT_MS, SLOT_MS);
    }
    size_t slot = riders->turned % SLOTS;
    while (riders->slots[slot].count > riders->count / SLOTS + SLOT_SLACK)
        slot = (slot + SLOTS - 1) % SLOTS;
    rider->slot = slot;
    riders->slots[slot].count++;
    list_push(&riders->slots[slot].riders, &rider->link);
}

static void unseat(struct riders *riders, struct rider *rider)
{
    list_remove(&rider->link);
    riders->slots[rider->slot].count--;
    if (--riders->count == 0)
        uv_timer_stop(&riders->timer);
}

static void on_changed(struct watch *watch, const struct trip *trip)
{
    struct rider *rider = CONTAINER_OF(watch, struct rider, watch);
    const struct trip_status *status = &trip->status;
    const struct identity *who = session_who(rider->session);
    if (status->ref <= rider->ref || !owns_trip(who, trip))
        return;
    rider->ref = status->ref;
    rider->driver_len = 0;
    if (trip_is_under_way(trip)) {
        rider->driver_len = (uint8_t)status->driver.len;
        memcpy(rider->driver, status->driver.data, status->driver.len);
    }
    send_trip(rider->api, rider->socket, SLICE("trip"), (struct slice){0}, who, trip);
}

static void on_looked_up(struct caller *caller, enum err err, const struct trip *trip,
                         const char *detail)
{
    struct rider *rider = CONTAINER_OF(caller, struct rider, lookup);
    rider->is_looking_up = false;
    if (rider->socket == NULL) {
        free_if_done(rider);
        return;
    }
    const struct identity *who = session_who(rider->session);
    if (err == OK && owns_trip(who, trip)) {
        on_changed(&rider->watch, trip);
        return;
    }
    struct failure failure =
        own_failure(who, (struct failure){err == OK ? ERR_NOT_FOUND : err, detail}, NULL);
    send_error(rider->api, rider->socket, (struct slice){0}, failure.err, failure.detail);
    websocket_close(rider->socket, WEBSOCKET_POLICY_VIOLATION, "no trip to follow");
}

static enum err take_move(struct rider *rider, struct slice text, struct diag *diag)
{
    yyjson_val *message;
    TRY(session_admit(rider->session, diag));
    TRY(json_parse_object(text, &rider->api->arena, &message, diag));
    yyjson_val *lat = yyjson_obj_get(message, "lat");
    yyjson_val *lng = yyjson_obj_get(message, "lng");
    if (!yyjson_is_num(lat) || !yyjson_is_num(lng))
        return FAIL(diag, ERR_INVALID, "expected numbers for lat and lng");
    return point_from_degrees(yyjson_get_num(lat), yyjson_get_num(lng), &rider->search.center,
                              diag);
}

static void on_message(void *context, struct slice text)
{
    struct rider *rider = context;
    struct diag diag;
    enum err err = take_move(rider, text, &diag);
    if (err != OK)
        send_error(rider->api, rider->socket, (struct slice){0}, err, diag.text);
    arena_clear(&rider->api->arena);
}

static void on_closed(void *context)
{
    struct rider *rider = context;
    unseat(rider->api->riders, rider);
    watch_stop(node_trip_watches(rider->api->node), &rider->watch);
    session_free(rider->session);
    rider->socket = NULL;
    rider->api->rider_sockets--;
    free_if_done(rider);
}

static enum err query_search(struct call *call, struct search *out)
{
    double lat_deg;
    double lng_deg;
    double km = DEFAULT_KM;
    TRY(query_degrees(call, "lat", "lng", &lat_deg, &lng_deg));
    TRY(query_double(call, "km", 0, KM_MAX, &km));
    TRY(query_text(call, "vehicle_category", CATEGORY_MAX, &out->category));
    out->radius_m = km * 1000;
    return point_from_degrees(lat_deg, lng_deg, &out->center, &call->diag);
}

enum err open_rider_socket(struct call *call)
{
    static const struct websocket_handlers handlers = {on_message, on_closed};
    struct search search = {.category = SLICE("")};
    struct slice trip_name = query_find(call, "trip");
    struct trip_id trip;
    if (trip_name.len == 0)
        TRY(query_search(call, &search));
    else if (!trip_id_parse(trip_name, &trip))
        return FAIL(&call->diag, ERR_NOT_FOUND, "no such trip: expected trip_ and a UUID");

    struct rider *rider = NEW(struct rider);
    rider->api = call->api;
    rider->search = search;
    rider->search.category.data =
        memcpy(rider->category, search.category.data, search.category.len);
    rider->socket = session_upgrade(call, &handlers, rider, &rider->session);
    call->api->rider_sockets++;
    seat(call->api->riders, rider);
    if (trip_name.len == 0) {
        push_cars(rider);
        return OK;
    }
    rider->watch.changed = on_changed;
    watch_start(node_trip_watches(call->api->node), &rider->watch, trip_id_bytes(&trip));
    rider->lookup.done = on_looked_up;
    rider->is_looking_up = true;
    node_get_trip(call->api->node, trip, &rider->lookup);
    return OK;
}

struct riders *riders_new(uv_loop_t *loop, struct api *api)
{
    struct riders *riders = NEW(struct riders);
    riders->api = api;
    uv_timer_init(loop, &riders->timer);
    riders->timer.data = riders;
    for (size_t i = 0; i < SLOTS; i++)
        list_init(&riders->slots[i].riders);
    return riders;
}

void riders_close(struct riders *riders)
{
    uv_close((uv_handle_t *)&riders->timer, NULL);
}
