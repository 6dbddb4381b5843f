/* A real node behind the real API, with no network, and on a clock that only calls move.
 *
 * Opening a store takes too long to do for each input, so one node serves many. A finding may
 * therefore need the inputs before it: the same corpus and seed usually bring it back. */
#pragma once

#include "fuzz.h"
#include "net/server.h"

/* Call before each input. `ring_address` is NULL for no ring. */
void live_begin(const char *ring_address);

/* Runs the node until it has nothing left to do at once. */
void live_settle(void);

/* Makes a request: a line "METHOD TARGET NAME:VALUE...", and then its body. The methods GRPC and
 * SOCKET stand for those protocols. If the first header is Authorization, tokens are checked, and
 * a role there stands for a token of d$N or r$N. The reply must be well formed, and no 500. */
void live_request(struct slice text);

/* `text`, with the last trip that the node has named for $T, and the input's number for $N, which
 * gives each input drivers and a category of its own. Free its data. */
struct slice live_expand(struct slice text);

/* Checks JSON that the node has sent, and notes the trip that it names. */
void live_hear(struct slice json);
