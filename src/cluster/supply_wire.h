/* Pings, sightings and records, as they travel between nodes. What is taken borrows from `*in`. */
#pragma once

#include "cluster/wire.h"
#include "supply/supply.h"

/* Whether the ping's text is within its limits. Supply refuses any other. */
static inline bool ping_can_travel(const struct ping *ping)
{
    return ping->driver.len <= DRIVER_ID_MAX && ping->category.len <= CATEGORY_MAX;
}

void wire_put_ping(struct buf *out, const struct ping *ping, uint32_t index);
bool wire_take_ping(struct slice *in, struct ping *out, uint32_t *index);

void wire_put_sighting(struct buf *out, const struct sighting *sighting);
bool wire_take_sighting(struct slice *in, struct sighting *out);

void wire_put_record(struct buf *out, const struct driver_record *record);
bool wire_take_record(struct slice *in, struct driver_record *out);
