/* The trigger that takes a COMPLETED trip to BILLED: one `payment` cell, then the payment webhook
 * if there is one, then BILLED.
 *
 * The payment is always at ref 1, so of any number of billers one wins, and the others adopt its
 * cell. A bill that fails at any point starts again from what is stored. */
#pragma once

#include "feed/courier.h"
#include "feed/trigger.h"
#include "trip/fare.h"

/* Borrows all that it points to. */
struct billing {
    struct trigger trigger;
    struct store *store;
    const struct tariff *tariff;
    const char *url; /* Of the payment webhook, or NULL. */
    struct courier *courier;
};

/* The value for `trigger`. */
extern const struct trigger billing_trigger;
