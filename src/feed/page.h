/* A page of one shard's feed, as the trip transitions in it. It is read, parsed and, where someone
 * listens, worded as events on a reader thread, so that the loop only hands it out. */
#pragma once

#include "store/store.h"
#include "trip/trip.h"

enum { FEED_PAGE_CELLS = 1024 };

/* Sets of states are masks of 1 << state. */
#define ALL_STATES ((1U << TRIP_STATE_COUNT) - 1)

struct transition {
    struct position position; /* With its fingerprint only if it has an event. */
    struct trip_id trip;
    struct trip_status status;
    struct slice event; /* JSON, if its state was asked for and it is not a copy. */
};

struct page_request {
    uint32_t shard;
    struct position from; /* It holds what follows this. */
    size_t limit;
    unsigned event_states;
    bool stops_at_gap; /* Before cells that were pruned. ERR_GONE if those come first. */
};

struct page {
    struct read read;
    struct page_request asked;

    /* Once read. Valid until it is read again. */
    VEC(struct transition) transitions;
    struct buf events;
    struct position to;
    int64_t to_ms; /* When its last cell was written, or 0 if it has none. */
    bool has_more;
};

/* Reads the page, then calls `done` with `&page->read`. Zeroed, a page is ready. */
void page_read(struct page *page, struct store *store, const struct page_request *request,
               void (*done)(struct read *));

void page_fini(struct page *page);
