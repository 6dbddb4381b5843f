/* Decides what a trip does next, and sees its appends and reads through. */
#pragma once

#include "dispatch/memory.h"

/* Call it after anything has happened to the trip. It may free the trip. */
void settle(struct dispatch *dispatch, struct open_trip *open);

/* For a new step: like settle(), but first repeats what has failed. */
void settle_now(struct dispatch *dispatch, struct open_trip *open);

/* For the trip's timer. */
void settle_on_time(struct dispatch *dispatch, struct open_trip *open);

/* Whether the trip could start an attempt this instant. */
bool wants_driver(const struct open_trip *open);
