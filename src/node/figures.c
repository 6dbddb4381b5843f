#include "base/system.h"
#include "node/parts.h"
#include "store/figures.h"

void figures_note_pings(struct figures *figures, const struct verdict *verdict, int64_t started_us)
{
    if (verdict->count == 0) /* Another node's parcel, which that node counts. */
        return;
    figures->pings += (int64_t)verdict->count;
    figures->refused_pings += (int64_t)verdict->refused;
    figures->lost_batches += verdict->is_lost;
    stopwatch_stop(&figures->stopwatch,
                   (struct lap){&figures->ping_durations, started_us, (int64_t)verdict->count});
}

/* Every node of a ring hears of every step. The owner of the pickup counts it, so sums hold. */
void node_note_step(struct node *node, const struct trip *trip)
{
    if (node->phase == NODE_STARTING || node_owner(node, trip->request.pickup.at) != NULL)
        return;
    struct figures *figures = &node->figures;
    const struct trip_status *status = &trip->status;
    int64_t booked_ms = trip->request.created_at_ms;
    figures->steps[status->state]++;
    figures->ride_requests += status->event == ON_BOOK;
    if (status->state == TRIP_OFFERED && status->offers == 1)
        histogram_add(&figures->match_durations, system_epoch_us() - booked_ms * 1000);
    else if (status->state == TRIP_ARRIVING)
        histogram_add(&figures->waits, (status->at_ms - booked_ms) * 1000);
}

static void put_supply(const struct node *node, struct metrics *out)
{
    const struct figures *figures = &node->figures;
    metrics_counter(out, "hailer_pings_total", "Pings that clients have sent to this node.",
                    figures->pings);
    metrics_counter(out, "hailer_pings_refused_total", "Those that were refused.",
                    figures->refused_pings);
    metrics_counter(out, "hailer_ping_batches_lost_total",
                    "Batches with a ping that never reached its owner.", figures->lost_batches);
    metrics_open(out, (struct metric_family){METRIC_LATENCY, "hailer_ping_duration_seconds",
                                             "From reading a ping to answering it."});
    metrics_put_histogram(out, &figures->ping_durations);

    struct supply_census census = supply_census(node->supply);
    metrics_gauge(out, "hailer_drivers", "Drivers in memory: fresh, on a trip, or lately gone.",
                  (int64_t)census.remembered);
    metrics_gauge(out, "hailer_drivers_available", "Those that a search can find.",
                  (int64_t)census.available);
}

static void put_trips(const struct node *node, struct metrics *out)
{
    const struct figures *figures = &node->figures;
    metrics_counter(out, "hailer_ride_requests_total", "New trips.", figures->ride_requests);
    metrics_open(out, (struct metric_family){METRIC_COUNTER, "hailer_trip_steps_total",
                                             "Durable steps, by the state that they led to."});
    for (enum trip_state state = TRIP_REQUESTED; state < TRIP_STATE_COUNT; state++) {
        metrics_label(out, "state", trip_state_name(state));
        metrics_put(out, figures->steps[state]);
    }
    metrics_open(out, (struct metric_family){METRIC_LATENCY, "hailer_match_duration_seconds",
                                             "From a request to its first durable offer."});
    metrics_put_histogram(out, &figures->match_durations);
    metrics_open(out, (struct metric_family){METRIC_WAIT, "hailer_rider_wait_seconds",
                                             "From a request to the driver's arrival."});
    metrics_put_histogram(out, &figures->waits);
    metrics_gauge(out, "hailer_open_trips", "Trips in memory. Each node of a ring has them all.",
                  (int64_t)dispatch_open_trips(node->dispatch));
    metrics_gauge(out, "hailer_waiting_riders", "Those that are REQUESTED.",
                  (int64_t)dispatch_waiting_riders(node->dispatch));
}

static void put_health(const struct node *node, struct metrics *out)
{
    struct trouble trouble = node_trouble(node);
    metrics_gauge(out, "hailer_ready", "1 while /readyz is 200.", trouble.is_serving);
    metrics_gauge(out, "hailer_healthy", "1 while nothing is degraded either.",
                  trouble.cause == NULL);
    if (node->redis != NULL)
        metrics_gauge(out, "hailer_redis_up", "1 while Redis takes the copy of supply.",
                      redis_tier_trouble(node->redis) == NULL);
}

void node_put_metrics(const struct node *node, struct metrics *out)
{
    put_health(node, out);
    put_supply(node, out);
    put_trips(node, out);
    node_put_overload_metrics(node, out);
    store_put_metrics(node->store, out);
    feed_put_metrics(node->feed, out);
    if (node->cluster != NULL)
        cluster_put_metrics(node->cluster, out);
}
