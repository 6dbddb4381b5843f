/* The cell that ties a rider's idempotency key to one trip. It is committed with the trip's first
 * cells, so a retry loses the append, and finds the trip by reading the winner. */
#pragma once

#include "store/reader.h"
#include "trip/trip.h"

/* The key's cell for `trip`, in `arena`. */
struct cell idempotency_cell(struct slice key, const struct trip *trip, struct arena *arena,
                             struct buf *scratch);

/* Reads the trip of the cell that stands where `ours` lost. ERR_KEY_REUSED if that trip was asked
 * for with another request. */
enum err idempotency_read_winner(struct reader *reader, const struct cell *ours, struct trip *out);
