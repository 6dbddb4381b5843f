/* The stream of trip transitions, as server-sent events.
 *
 * A subscriber is only a position in each shard's feed. One who keeps up shares the followers'
 * pages. One who resumes, or reads slowly, reads pages of its own from the store until it has
 * caught up. So nobody misses an event, and nothing piles up for anybody. */
#pragma once

#include "feed/page.h"
#include "net/server.h"

/* In a subscriber's states: it also wants hints. */
#define EVENT_HINTS (1U << TRIP_STATE_COUNT)

/* `heads` is where each shard's follower stands. It stays the caller's, who keeps it current. */
struct events *events_new(struct store *store, const struct position *heads);

/* Ends every stream. Call it with no read under way. */
void events_free(struct events *events);

/* On OK, takes the exchange and streams it the transitions into `states`, up to the epoch time
 * `until_ms`: those after the event whose id is `cursor` or, if that is empty, from now on. */
enum err events_subscribe(struct events *events, struct exchange *exchange, struct slice cursor,
                          unsigned states, int64_t until_ms, struct diag *diag);

/* The states whose events a follower's next page should word. */
unsigned events_wanted(const struct events *events);

/* Takes a follower's next page. */
void events_publish(struct events *events, const struct page *page);

/* Sends a hint with the next beat. Hints are not stored, so they have no id, and a subscriber who
 * is away or has a backlog misses them. */
void events_hint(struct events *events, struct slice json);

/* Call it many times a second. */
void events_beat(struct events *events, uint64_t now_ms);
