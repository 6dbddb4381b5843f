/* The drivers' phones: they ping in turn, accept every offer, and report each step of the trip. */
#pragma once

#include "sim/load/pinger.h"
#include "sim/load/poster.h"
#include "sim/load/watcher.h"

/* Borrows all four. */
struct fleet *fleet_new(struct run *run, struct city *city, struct pinger *pinger,
                        struct poster *poster);

/* After poster_free(). */
void fleet_free(struct fleet *fleet);

/* When every driver has pinged once. */
int64_t fleet_online_us(const struct fleet *fleet);

/* Moves the city on, and sends the pings and steps that are due. */
void fleet_tick(struct fleet *fleet, int64_t now_us);

/* Takes the offer, if it is to one of our drivers. `ride` is NULL for somebody else's trip. */
void fleet_offer(struct fleet *fleet, const struct trip_notice *offer, const struct ride *ride);

/* Whether no driver has an offer or a trip. */
bool fleet_is_idle(const struct fleet *fleet);
