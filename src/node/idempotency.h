/* The cell that ties a rider's idempotency key to one trip. It is committed with the trip's first
 * cells, so a retry loses the append, and finds the trip by reading the winner. */
#pragma once

#include "store/reader.h"
#include "trip/trip.h"

/* Both give their result in `arena`. */
struct slice idempotency_row(struct slice rider, struct slice key, struct arena *arena,
                             struct buf *scratch);
struct cell idempotency_cell(struct slice row, const struct trip *trip, struct arena *arena,
                             struct buf *scratch);

/* Reads the trip's id from the cell that stands where `ours` lost. ERR_KEY_REUSED if that trip was
 * asked for with another request. */
enum err idempotency_read_winner(struct reader *reader, const struct cell *ours,
                                 struct trip_id *out);
