/* Reads a trip's row back into a trip. Reader threads only; results live in the reader's arena. */
#pragma once

#include "store/reader.h"
#include "trip/trip.h"

/* ERR_NOT_FOUND if there is no such trip. */
enum err read_trip(struct reader *reader, struct trip_id id, struct trip *out);

/* The trip as it stood at `status`, enough to show it: without its passes and its route. */
enum err read_trip_at(struct reader *reader, struct trip_id id, const struct trip_status *status,
                      struct trip *out);

/* Whether the cell is a step of a trip, and if so of which. */
static inline bool is_trip_status(const struct cell *cell, struct trip_id *id)
{
    return slice_eq(cell->key.column, COLUMN_STATUS) && trip_id_parse(cell->key.row, id);
}
