/* Supply against demand, from the past only: how they stand in each hexagon, what that adds to a
 * driver's score, and hints of where idle drivers had better wait.
 *
 * It touches no socket or clock. Dispatch tells it of requests and trips. Its host lets it walk the
 * drivers, and calls balance_work() when that is due. A call does about a millisecond of work and
 * is followed by a rest, so a fleet too large for the interval is planned less often, and costs no
 * more. */
#pragma once

#include "match/heat.h"
#include "match/host.h"

/* Copies both arguments. */
struct balance *balance_new(const struct balance_options *options, const struct balance_host *host);
void balance_free(struct balance *balance);

/* For dispatch, once for each booking. `hex` is the pickup's. */
void balance_note_request(struct balance *balance, int64_t now_ms, struct point pickup,
                          struct hex hex, struct slice category);

/* For dispatch, when a driver stops being idle. It ends the driver's hint. */
void balance_note_busy(struct balance *balance, struct slice driver);

/* Only balance_work() changes when it is due. */
int64_t balance_due_ms(const struct balance *balance);
void balance_work(struct balance *balance, int64_t now_ms);

/* False if the driver has no hint that still holds. */
bool balance_hint_of(const struct balance *balance, int64_t now_ms, struct slice driver,
                     struct hint *out);

/* For the heatmap and the score. It lasts as long as the balance. */
struct heat *balance_heat(struct balance *balance);
