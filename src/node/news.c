/* What nodes tell each other without waiting for an answer.
 *
 * Durable steps of trips go round at once, so that an offer holds its driver and reaches its socket
 * on every node within a hop. If one is lost, the feed brings it a moment later. */
#include "base/epoch.h"
#include "base/system.h"
#include "node/parts.h"

/* Each of these is followed by the driver's id. */

struct packed_move {
    struct point at;
    int64_t at_ms;
};

struct packed_socket {
    int64_t opened_us;
    uint64_t is_open;
};

static struct buf *begin(struct node *node)
{
    node->message.len = 0;
    return &node->message;
}

static void put_cell(struct buf *out, const struct cell *cell)
{
    WIRE_PUT(out, cell->key.ref);
    wire_put_text(out, cell->key.row);
    wire_put_text(out, cell->body);
}

static bool take_cell(struct slice *in, struct slice column, struct cell *out, struct trip_id *trip)
{
    *out = (struct cell){.key.column = column};
    return WIRE_TAKE(in, &out->key.ref) && wire_take_text(in, &out->key.row) &&
           wire_take_text(in, &out->body) && trip_id_parse(out->key.row, trip);
}

void node_spread_booking(struct node *node, const struct cell *request, const struct cell *status)
{
    if (!node_has_peers(node))
        return;
    put_cell(begin(node), request);
    put_cell(&node->message, status);
    cluster_tell_all(node->cluster, TELL_BOOKED, buf_slice(&node->message));
}

bool node_hear_booking(struct node *node, struct slice body, struct buf *out)
{
    (void)out;
    struct cell request;
    struct cell status;
    struct trip trip = {0};
    arena_clear(&node->news);
    if (!take_cell(&body, COLUMN_REQUEST, &request, &trip.id) ||
        !take_cell(&body, COLUMN_STATUS, &status, &trip.id) ||
        trip_request_parse(&request, &node->news, &trip.request, NULL) != OK ||
        trip_status_parse(&status, &node->news, &trip.status, NULL) != OK)
        return false;
    node_tell(node, &(struct input){.kind = INPUT_TRIP, .trip = &trip});
    return true;
}

void node_spread_status(struct node *node, const struct cell *status)
{
    if (!node_has_peers(node))
        return;
    put_cell(begin(node), status);
    cluster_tell_all(node->cluster, TELL_STATUS, buf_slice(&node->message));
}

bool node_hear_status(struct node *node, struct slice body, struct buf *out)
{
    (void)out;
    struct cell cell;
    struct trip_id trip;
    struct trip_status status;
    arena_clear(&node->news);
    if (!take_cell(&body, COLUMN_STATUS, &cell, &trip) ||
        trip_status_parse(&cell, &node->news, &status, NULL) != OK)
        return false;
    node_tell(node, &(struct input){.kind = INPUT_STATUS, .status = {trip, &status}});
    return true;
}

void node_pass_move(struct node *node, int64_t now_ms, struct slice driver, struct point at,
                    int64_t at_ms)
{
    const struct trip *trip = node_has_peers(node) ? node_trip_of(node, driver) : NULL;
    struct peer *owner = trip != NULL ? node_owner(node, trip->request.pickup.at) : NULL;
    if (owner == NULL) {
        node_input(node, now_ms,
                   &(struct input){.kind = INPUT_MOVED, .moved = {driver, at, at_ms}});
        return;
    }
    struct packed_move move = {at, at_ms};
    WIRE_PUT(begin(node), move);
    buf_put(&node->message, driver);
    cluster_tell(owner, TELL_MOVED, buf_slice(&node->message));
}

bool node_hear_move(struct node *node, struct slice body, struct buf *out)
{
    (void)out;
    struct packed_move move;
    if (!WIRE_TAKE(&body, &move) || !point_is_valid(move.at) || !epoch_ms_is_sane(move.at_ms))
        return false;
    node_tell(node, &(struct input){.kind = INPUT_MOVED, .moved = {body, move.at, move.at_ms}});
    return true;
}

static void spread_socket(struct node *node, struct slice driver, struct packed_socket socket)
{
    if (!node_has_peers(node))
        return;
    WIRE_PUT(begin(node), socket);
    buf_put(&node->message, driver);
    cluster_tell_all(node->cluster, TELL_SOCKET, buf_slice(&node->message));
}

bool node_hear_socket(struct node *node, struct slice body, struct buf *out)
{
    (void)out;
    struct packed_socket socket;
    if (!WIRE_TAKE(&body, &socket))
        return false;
    watches_eclipse(&node->driver_watches, body, socket.opened_us, socket.is_open);
    if (!socket.is_open)
        supply_leave(node->supply, system_epoch_ms(), body);
    return true;
}

void node_open_socket(struct node *node, struct watch *watch, struct slice driver)
{
    watch->started_us = system_epoch_us();
    watch_start(&node->driver_watches, watch, driver);
    spread_socket(node, driver, (struct packed_socket){watch->started_us, true});
}

void node_close_socket(struct node *node, struct watch *watch)
{
    if (node_is_newest_socket(node, watch)) {
        supply_leave(node->supply, system_epoch_ms(), watch_key(watch));
        spread_socket(node, watch_key(watch), (struct packed_socket){watch->started_us, false});
    }
    watch_stop(&node->driver_watches, watch);
}

bool node_is_newest_socket(const struct node *node, const struct watch *watch)
{
    return watch_is_newest(&node->driver_watches, watch);
}
