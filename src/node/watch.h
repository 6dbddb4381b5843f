/* Who wants to hear of a trip's changes, filed under a key. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "trip/trip.h"

struct watches {
    struct map topics;
    uint32_t era; /* An eclipse lasts only for the era in which it began. */
};

/* Embedded in the watcher. Zeroed, it watches nothing. */
struct watch {
    /* May stop this watch, and no other. */
    void (*changed)(struct watch *watch, const struct trip *trip);
    void (*hinted)(struct watch *watch, struct slice json); /* Only for a driver's socket. */
    struct topic *topic;
    struct list link;
    int64_t started_us; /* Since the epoch. Set by the owner, if eclipses matter. */
};

void watches_init(struct watches *watches, uint64_t seed);

/* Every watch must have been stopped. */
void watches_fini(struct watches *watches);

/* Tells the watches of `key`, oldest first. */
void watches_tell(struct watches *watches, struct slice key, const struct trip *trip);

/* Copies `key`. */
void watch_start(struct watches *watches, struct watch *watch, struct slice key);

/* Harmless on a watch that watches nothing. */
void watch_stop(struct watches *watches, struct watch *watch);

/* Of a started watch. */
struct slice watch_key(const struct watch *watch);

/* Whether no later watch of its key is known, here or on another node. */
bool watch_is_newest(const struct watches *watches, const struct watch *watch);

/* The watch of `key` that is that, or NULL. */
struct watch *watches_newest(const struct watches *watches, struct slice key);

/* Another node's watch of `key`, which started at `started_us`, has started or stopped. */
void watches_eclipse(struct watches *watches, struct slice key, int64_t started_us, bool is_open);

/* Forgets all of those, since some node has been lost with its watches. */
void watches_end_eclipses(struct watches *watches);
