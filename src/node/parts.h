/* The inside of a node, shared by the files of this folder. */
#pragma once

#include "node/node.h"

struct node {
    struct node_options options;
    struct store *store;
    struct supply *supply;
    struct dispatch *dispatch;
    struct feed *feed;
    struct watches trip_watches, driver_watches;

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

    /* Scratch. */
    struct sighting *sightings;
    VEC(struct candidate) candidates;
    VEC(struct eta_leg) legs;
    VEC(uint32_t) etas;
    VEC(struct ranked) ranked;
    struct buf json;
};

/* actions.c */

/* Steps dispatch, and leaves its actions for node_act(). */
void node_input(struct node *node, int64_t now_ms, const struct input *input);

/* Carries out the actions, and those that their results bring. */
void node_act(struct node *node);

/* Both of the above. */
void node_tell(struct node *node, const struct input *input);

/* drivers.c */

/* Answers ACTION_FIND, in `node->candidates`. */
void node_find_candidates(struct node *node, const struct wanted *wanted, size_t count);

/* Answers ACTION_ESTIMATE. */
const uint32_t *node_estimate(struct node *node, const struct eta_leg *legs, size_t count);

/* The driver as an assignee for `pickup`, or an empty one if that driver is not available. */
struct assignee node_assignee(struct node *node, struct slice driver, struct point pickup);

/* booking.c */

/* Answers the bookings whose wait has ended by `now_ms`. */
void node_end_waits(struct node *node, int64_t now_ms);
