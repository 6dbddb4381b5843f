/* What a node counts and times, for node_put_metrics(). */
#pragma once

#include "net/stopwatch.h"
#include "trip/trip.h"

struct figures {
    struct stopwatch stopwatch;
    int64_t pings, refused_pings, lost_batches;
    int64_t ride_requests, steps[TRIP_STATE_COUNT];
    struct histogram ping_durations, match_durations, waits;
};

/* A client's batch, begun at `started_us` by the stopwatch, has its verdict. */
struct verdict;
void figures_note_pings(struct figures *figures, const struct verdict *verdict, int64_t started_us);

/* A trip has a new, durable status. */
struct node;
void node_note_step(struct node *node, const struct trip *trip);
