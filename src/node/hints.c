/* Runs the balance, and delivers its hints.
 *
 * Every node hears of every request, but plans only for the drivers that it holds. It tells all
 * the others of each hint, since any of them may have the driver's socket, or an event stream. */
#include "base/epoch.h"
#include "base/json_write.h"
#include "base/system.h"
#include "node/parts.h"

enum { FORGOTTEN_PER_SLICE = 1024 };

_Static_assert(sizeof(struct hint) == 24, "a hint travels as it is, so it may have no padding");

void hint_put_json(struct buf *out, struct slice driver, const struct hint *hint)
{
    buf_put(out, SLICE("{\"type\":\"reposition\""));
    json_put_string(json_key(out, "driver_uuid"), driver);
    json_put_decimal(json_key(out, "latitude"), hint->to.lat_e7, POINT_DECIMALS);
    json_put_decimal(json_key(out, "longitude"), hint->to.lng_e7, POINT_DECIMALS);
    buf_put_int(json_key(out, "distance_meters"), hint->distance_m);
    buf_put_int(json_key(out, "eta_seconds"), (hint->drive_ms + INT64_C(500)) / 1000);
    buf_put_int(json_key(out, "expires_at_epoch_ms"), hint->expires_at_ms);
    buf_put_char(out, '}');
}

static void deliver(struct node *node, struct slice driver, const struct hint *hint)
{
    node->json.len = 0;
    hint_put_json(&node->json, driver, hint);
    events_hint(node_events(node), buf_slice(&node->json));
    struct watch *socket = watches_newest(&node->driver_watches, driver);
    if (socket != NULL)
        socket->hinted(socket, buf_slice(&node->json));
}

static bool is_idle(const struct sighting *driver)
{
    return driver->status == DRIVER_AVAILABLE && !driver->held;
}

static size_t walk(void *context, uint64_t *cursor, struct balance_driver *out)
{
    struct node *node = context;
    size_t count =
        supply_walk(node->supply, system_epoch_ms(), cursor, node->sightings, BALANCE_WALK_MAX);
    for (size_t i = 0; i < count; i++) {
        const struct sighting *seen = &node->sightings[i];
        out[i] = (struct balance_driver){seen->driver, seen->category, seen->at, is_idle(seen)};
    }
    return count;
}

static bool dropoff_of(void *context, struct slice driver, struct point *out)
{
    const struct node *node = context;
    return dispatch_dropoff_of(node->dispatch, driver, out);
}

static double speed_mps_at(void *node, struct point at)
{
    struct eta_model model = node_eta_model(node, at);
    return model.speed_mps / model.detour;
}

/* A driver who has come over a border keeps the hint from the other side. */
static bool give(void *context, struct slice driver, const struct hint *hint)
{
    struct node *node = context;
    int64_t now_ms = system_epoch_ms();
    struct sighting seen;
    struct hint theirs;
    if (!supply_find(node->supply, now_ms, driver, &seen) || !is_idle(&seen) ||
        ledger_hint_of(&node->peers_hints, now_ms, driver, &theirs))
        return false;
    deliver(node, driver, hint);
    if (node_has_peers(node)) {
        node->message.len = 0;
        WIRE_PUT(&node->message, *hint);
        buf_put(&node->message, driver);
        cluster_tell_all(node->cluster, TELL_HINT, buf_slice(&node->message));
    }
    return true;
}

bool node_hear_hint(struct node *node, struct slice body, struct buf *out)
{
    (void)out;
    struct hint hint;
    if (!WIRE_TAKE(&body, &hint) || !point_is_valid(hint.to) ||
        !slice_is_name(body, DRIVER_ID_MAX) || !epoch_ms_is_sane(hint.expires_at_ms))
        return false;
    if (node_trip_of(node, body) != NULL)
        return true; /* An offer has overtaken it. */
    balance_note_busy(node->balance, body);
    ledger_add(&node->peers_hints, system_epoch_ms(), body, hint.to, &hint);
    deliver(node, body, &hint);
    return true;
}

static void on_due(uv_timer_t *timer)
{
    struct node *node = timer->data;
    int64_t now_ms = system_epoch_ms();
    balance_work(node->balance, now_ms);
    for (int i = 0; i < FORGOTTEN_PER_SLICE && ledger_forget(&node->peers_hints, now_ms);)
        i++;
    uv_timer_start(timer, on_due, (uint64_t)MAX(balance_due_ms(node->balance) - now_ms, 1), 0);
}

void node_open_hints(uv_loop_t *loop, struct node *node)
{
    node->balance = balance_new(
        &node->options.balance,
        &(struct balance_host){walk, dropoff_of, give, node_owns_area, node, speed_mps_at});
    ledger_init(&node->peers_hints, system_random());
    uv_timer_init(loop, &node->balance_timer);
    node->balance_timer.data = node;
    uv_timer_start(&node->balance_timer, on_due, 0, 0);
}

void node_close_hints(struct node *node)
{
    uv_close((uv_handle_t *)&node->balance_timer, NULL);
}

void node_free_hints(struct node *node)
{
    ledger_fini(&node->peers_hints);
    balance_free(node->balance);
}

bool node_hint_of(const struct node *node, struct slice driver, struct hint *out)
{
    int64_t now_ms = system_epoch_ms();
    struct sighting seen;
    if (supply_find(node->supply, now_ms, driver, &seen) && !is_idle(&seen))
        return false;
    return balance_hint_of(node->balance, now_ms, driver, out) ||
           ledger_hint_of(&node->peers_hints, now_ms, driver, out);
}
