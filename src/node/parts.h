/* The inside of a node, shared by the files of this folder. */
#pragma once

#include "cluster/errand.h"
#include "match/hints/ledger.h"
#include "match/speeds.h"
#include "node/figures.h"
#include "node/node.h"
#include "node/surge_log.h"
#include "node/suspensions.h"

/* What nodes ask and tell each other. A number, once released, keeps its meaning. */
enum {
    ASK_PINGS = ASK_FIRST_FREE,
    ASK_YIELD,
    ASK_SEEK,
    ASK_LIST,
    ASK_STORE_ROUTE,
    ASK_ADOPT,
    TELL_BOOKED,
    TELL_STATUS,
    TELL_MOVED,
    TELL_SOCKET,
    ASK_SCORE,
    ASK_HEAT,
    TELL_STRETCH,
    TELL_HINT,
    ASK_COUNT,
};

/* Words the answer in `out`, and returns whether the question made sense. */
typedef bool responder(struct node *node, struct slice body, struct buf *out);

/* These answer for themselves, perhaps later. */
typedef void slow_responder(struct node *node, struct question question, struct slice body);

struct node {
    struct node_options options;
    struct store *store;
    struct supply *supply;
    struct dispatch *dispatch;
    struct feed *feed;
    struct overload *overload;
    struct watches trip_watches, driver_watches;

    struct stream_hub *hub;
    struct cluster *cluster;  /* Or NULL. */
    struct redis_tier *redis; /* Or NULL. */
    enum { NODE_STARTING, NODE_SERVING, NODE_DRAINING } phase;
    struct hand_over *hand_over;
    struct ping_batch *spare_batch;
    size_t parcel_bytes;  /* Of pings on their way to other nodes. */
    struct map strangers; /* Whose pings wait for other nodes to yield them. */
    uint64_t last_stamp;  /* That marked the peers of an inquiry. */

    /* The search for the round under way. */
    struct seeker round_seeker;
    const struct wanted *wanted;
    size_t wanted_count, wanted_found;
    bool is_round_partial;

    struct speeds *speeds;
    struct osrm *osrm;
    struct osrm_query round_query;
    VEC(uint32_t) round_etas;

    struct surge_log *surge;
    struct suspensions *suspensions;
    struct balance *balance;
    struct ledger peers_hints;
    uv_timer_t balance_timer;
    size_t heatmaps; /* Under way. */

    struct actions actions;
    bool is_acting;
    struct list steppers;  /* Callers whose steps dispatch has yet to answer. */
    struct timers waiters; /* Of bookings held for an offer. */

    size_t put_bytes;            /* Held by users' cells that await their commit. */
    _Atomic size_t worded_bytes; /* Of replies on their way from the readers to the loop. */

    uv_check_t after_io;
    uv_idle_t hurry;
    uv_timer_t alarm, sweep;
    int64_t alarm_ms;
    struct figures figures;

    /* Scratch. */
    struct sighting *sightings;
    VEC(struct inquiry) inquiries;
    VEC(struct candidate) candidates;
    struct arena candidate_names, news;
    VEC(struct eta_leg) legs;
    VEC(uint32_t) etas;
    VEC(struct ranked) ranked;
    struct buf json, message, answer;
};

/* actions.c */

/* Steps dispatch, and leaves its actions for node_act(). */
void node_input(struct node *node, int64_t now_ms, const struct input *input);

/* Carries out the actions, and those that their results bring. */
void node_act(struct node *node);

/* Both of the above. */
void node_tell(struct node *node, const struct input *input);

/* overload.c */

void node_open_overload(uv_loop_t *loop, struct node *node);
void node_close_overload(struct node *node);
void node_put_overload_metrics(const struct node *node, struct metrics *out);

/* Ask before writing to `row` for a call that node_admit() has taken. */
enum err node_admit_to_shard(struct node *node, struct slice row, enum urgency urgency,
                             struct diag *diag);

/* Whether it neither fails nor sheds. */
bool node_is_shard_well(const struct node *node, uint32_t shard);

/* pings.c */

slow_responder node_answer_pings;
void node_free_pings(struct node *node);

/* search.c */

responder node_answer_seek;

/* listing.c */

responder node_answer_list;

/* candidates.c */

/* Answers ACTION_FIND, now or later. */
void node_find_candidates(struct node *node, const struct wanted *wanted, size_t count);

/* The driver as an assignee for `pickup`, or an empty one if that driver is not available. */
struct assignee node_assignee(struct node *node, const struct sighting *driver,
                              struct point pickup);

/* estimates.c */

struct eta_model node_eta_model(const struct node *node, struct point pickup);

/* By the built-in model. Valid until the next call. */
const uint32_t *node_estimate(struct node *node, const struct eta_leg *legs, size_t count);

/* Answers ACTION_ESTIMATE, now or later. */
void node_time_round(struct node *node, const struct eta_leg *legs, size_t count);

/* Takes a held driver's fix. */
void node_learn_speed(struct node *node, struct slice driver, struct point at, int64_t at_ms);
responder node_hear_stretch;

/* scores.c */

slow_responder node_answer_score;

/* hints.c */

void node_open_hints(uv_loop_t *loop, struct node *node);
void node_close_hints(struct node *node);
void node_free_hints(struct node *node);
responder node_hear_hint;

/* heatmap.c */

responder node_answer_heat;

/* steps.c */

slow_responder node_answer_store_route;

/* news.c: what other nodes had better hear before the feed brings it, or that it never would. */

void node_spread_booking(struct node *node, const struct cell *request, const struct cell *status);
void node_spread_status(struct node *node, const struct cell *status);

/* A held driver's fix goes to whoever leads the trip. Follow with node_act(). */
void node_pass_move(struct node *node, int64_t now_ms, struct slice driver, struct point at,
                    int64_t at_ms);

responder node_hear_booking, node_hear_status, node_hear_move, node_hear_socket;

/* ring.c */

enum err node_open_ring(uv_loop_t *loop, struct node *node, struct diag *diag);

bool node_owns_area(void *context, struct area area);

/* Joins, warms up, and says that the node is ready. */
void node_join_ring(struct node *node);
void node_close_ring(struct node *node);

/* The owner of the point, or NULL for ourselves. */
static inline struct peer *node_owner(struct node *node, struct point at)
{
    return node->cluster != NULL ? cluster_owner(node->cluster, area_of(at)) : NULL;
}

static inline bool node_has_peers(const struct node *node)
{
    return node->cluster != NULL && cluster_peers(node->cluster).len > 0;
}

/* hand_over.c */

/* Leaves the ring, gives each driver to its new owner, and says that the node is drained. */
void node_hand_over(struct node *node);
void node_end_hand_over(struct node *node);
responder node_answer_adopt;

/* booking.c */

/* Answers the bookings whose wait has ended by `now_ms`. */
void node_end_waits(struct node *node, int64_t now_ms);
