/* The stream of trip transitions, as server-sent events.
 *
 * A subscriber is only a position in the feed. One who keeps up shares the follower's pages. One
 * who resumes, or reads slowly, reads pages of its own from the store until it has caught up. So
 * nobody misses an event, and nothing piles up for anybody. */
#pragma once

#include "feed/page.h"
#include "net/server.h"

struct events *events_new(struct store *store);

/* Ends every stream. Call it with no read under way. */
void events_free(struct events *events);

/* Takes the exchange and streams it the transitions into `states`, after `from` or, if that is
 * NULL, from now on. */
void events_subscribe(struct events *events, struct exchange *exchange, const struct position *from,
                      unsigned states);

/* The states whose events the follower's next page should word. */
unsigned events_wanted(const struct events *events);

/* Takes the follower's next page. */
void events_publish(struct events *events, const struct page *page);

/* Call it every EVENTS_BEAT_MS. */
enum { EVENTS_BEAT_MS = 20 };
void events_beat(struct events *events);
