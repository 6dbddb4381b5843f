/* The path driven, kept in `route` cells as pieces of encoded polyline (six decimals). */
#pragma once

#include "base/arena.h"
#include "cell/cell.h"
#include "geo/point.h"

/* The piece being recorded. Zeroed, it is empty. */
struct route_piece {
    struct buf polyline;
    int32_t lat_e6, lng_e6; /* The last fix, from which the next is a difference. */
    int64_t from_ms, to_ms;
};

/* Past a few times the usual size, which only a store that is down brings about, fixes are
 * dropped: the route then cuts straight to the next one kept. */
void route_piece_add(struct route_piece *piece, struct point at, int64_t at_ms);

/* Whether the piece is long or old enough to be stored. */
bool route_piece_is_full(const struct route_piece *piece);

/* Writes the piece as the body of a cell, and empties it. */
void route_piece_seal(struct route_piece *piece, struct buf *out);

/* The distance driven over a trip's `route` cells, without the GPS noise of standing still. */
int64_t route_distance_m(struct cells pieces, struct arena *arena);
