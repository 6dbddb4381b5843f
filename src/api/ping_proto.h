/* The messages of proto/location.proto, on the wire.
 *
 * They are read in place, with no allocation and no copy. protobuf-c, even from an arena, takes
 * four times as long and nanopb over ten; docs/performance.md has the figures. */
#pragma once

#include "base/buf.h"
#include "supply/supply.h"

/* Reads a DriverLocationRequest, from which the ping borrows. False if it is malformed. */
bool ping_from_proto(struct slice message, struct ping *out);

/* Takes the next location off a BatchDriverLocationRequest. On false, `batch` is empty unless it
 * is malformed. */
bool proto_next_location(struct slice *batch, struct slice *location);

/* The fields of a DriverLocationResponse. */
void proto_put_rejection(struct buf *out, size_t index, struct slice reason);
void proto_put_verdict(struct buf *out, bool is_acknowledged, unsigned interval_seconds);
