/* A page of the feed, as the trip transitions in it. It is read, parsed and, where someone listens,
 * worded as events on a reader thread, so that the loop only hands it out. */
#pragma once

#include "store/store.h"
#include "trip/trip.h"

/* Sets of states are masks of 1 << state. */
#define ALL_STATES ((1U << TRIP_STATE_COUNT) - 1)

struct transition {
    uint64_t added_id;
    struct trip_id trip;
    struct trip_status status;
    struct slice event; /* A whole server-sent event, if its state was asked for. */
};

struct page {
    struct read read;
    struct position from; /* It holds what follows this. */
    unsigned event_states;

    /* Once read. Valid until it is read again. */
    VEC(struct transition) transitions;
    struct buf events;
    struct position to;
    bool is_last;
};

/* Reads the page after `from`, then calls `done` with `&page->read`. Zeroed, a page is ready. */
void page_read(struct page *page, struct store *store, struct position from, unsigned event_states,
               void (*done)(struct read *));

void page_fini(struct page *page);

/* A position as clients hold it. */
void cursor_put(struct buf *out, struct position position);
bool cursor_parse(struct slice text, struct position *out);
