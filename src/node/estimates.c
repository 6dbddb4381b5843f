/* ETAs: learned from held drivers' fixes, and perhaps improved by OSRM. */
#include "base/epoch.h"
#include "base/system.h"
#include "node/parts.h"

struct eta_model node_eta_model(const struct node *node, struct point pickup)
{
    return speeds_model(node->speeds, pickup, system_epoch_ms());
}

const uint32_t *node_estimate(struct node *node, const struct eta_leg *legs, size_t count)
{
    VEC_RESERVE(&node->etas, count);
    speeds_estimate(node->speeds, system_epoch_ms(), legs, node->etas.items, count);
    return node->etas.items;
}

static void on_round_timed(struct osrm_query *query)
{
    struct node *node = CONTAINER_OF(query, struct node, round_query);
    node_tell(node, &(struct input){.kind = INPUT_ETAS, .eta_ms = query->legs.eta_ms});
}

void node_time_round(struct node *node, const struct eta_leg *legs, size_t count)
{
    VEC_RESERVE(&node->round_etas, count);
    speeds_estimate(node->speeds, system_epoch_ms(), legs, node->round_etas.items, count);
    node->round_query = (struct osrm_query){.legs = {legs, node->round_etas.items, NULL, count},
                                            .done = on_round_timed};
    osrm_ask(node->osrm, &node->round_query);
}

/* Every node learns every stretch, so all give the same ETAs, and a new owner starts warm. */
void node_learn_speed(struct node *node, struct slice driver, struct point at, int64_t at_ms)
{
    const struct trip *trip = node_trip_of(node, driver);
    bool is_driving = trip != NULL && (trip->status.state == TRIP_ACCEPTED ||
                                       trip->status.state == TRIP_IN_TRANSIT);
    struct stretch stretch;
    if (!is_driving || !speeds_follow(node->speeds, driver, at, at_ms, &stretch))
        return;
    speeds_learn(node->speeds, &stretch);
    if (node_has_peers(node))
        cluster_tell_all(node->cluster, TELL_STRETCH,
                         (struct slice){(const char *)&stretch, sizeof stretch});
}

bool node_hear_stretch(struct node *node, struct slice body, struct buf *out)
{
    (void)out;
    struct stretch stretch;
    if (!WIRE_TAKE(&body, &stretch) || !point_is_valid(stretch.end) || stretch.duration_ms == 0 ||
        !epoch_ms_is_sane(stretch.end_ms))
        return false;
    speeds_learn(node->speeds, &stretch);
    return true;
}
