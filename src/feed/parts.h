/* The inside of the feed, shared by feed.c and figures.c. */
#pragma once

#include "feed/feed.h"
#include "feed/runner.h"

/* One trigger on one shard. */
struct station {
    struct runner *runner;
    struct replay *replay;
};

struct feed {
    struct store *store;
    struct follower_listener listener;
    struct events *events;
    struct triggers *triggers;
    uv_timer_t beat;
    unsigned beats;
    bool runs_triggers;

    uint32_t shard_count, shards_unready;
    struct position *heads;
    struct follower *followers;
    struct station *stations; /* By trigger, then by shard. */
    size_t station_count;
};
