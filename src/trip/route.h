/* The path driven, kept in `route` cells as pieces: an encoded polyline of six decimals, and the
 * milliseconds from each fix to the next in the same encoding. */
#pragma once

#include "base/arena.h"
#include "cell/cell.h"
#include "geo/point.h"

/* The piece being recorded. Zeroed, it is empty. */
struct route_piece {
    struct buf encoded;     /* Latitude, longitude and time in turn, each as a difference... */
    int32_t lat_e6, lng_e6; /* ...from the last fix's. */
    int64_t from_ms, to_ms;
};

/* Past the size of the largest batch of pings, which only a store that is down for hours brings
 * about, fixes are dropped: the route then cuts straight to the next one kept. */
void route_piece_add(struct route_piece *piece, struct point at, int64_t at_ms);

/* Whether the piece is long or old enough to be stored. */
bool route_piece_is_full(const struct route_piece *piece);

/* Writes the piece as the body of a cell, and empties it. */
void route_piece_seal(struct route_piece *piece, struct buf *out);

/* The distance driven over a trip's `route` cells. */
int64_t route_distance_m(struct cells pieces, struct arena *arena);
