/* Takes a COMPLETED trip to BILLED, by way of exactly one `payment` cell.
 *
 * The payment is always at ref 1, so of any number of billers one wins, and the others adopt its
 * cell. A bill that fails at any point starts again from what is stored. */
#pragma once

#include "store/store.h"
#include "trip/fare.h"

/* Borrows both. */
struct billing *billing_new(struct store *store, const struct tariff *tariff);

/* Call it with no read or write under way. */
void billing_free(struct billing *billing);

/* Harmless for a trip that is billed already. */
void billing_add(struct billing *billing, struct trip_id trip);

/* Starts what is waiting. Bills that fail wait for the next call. */
void billing_run(struct billing *billing);
