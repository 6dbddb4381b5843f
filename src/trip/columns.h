/* The cells that dispatch keeps.
 *
 * Where people went is only in `request` and `route`, so that it can be erased apart from what
 * happened and what was paid. */
#pragma once

#include "cell/cell.h"

/* In a trip's row. */
#define COLUMN_REQUEST SLICE("request")
#define COLUMN_STATUS SLICE("status")
#define COLUMN_ROUTE SLICE("route")
#define COLUMN_PAYMENT SLICE("payment")

/* In the row named by a driver's id. */
#define COLUMN_CLAIM SLICE("claim")

/* In the row named by the hash of a rider's id and key. */
#define COLUMN_IDEMPOTENCY SLICE("idempotency")
#define IDEMPOTENCY_ROW_PREFIX SLICE("key_")

/* Ids of riders and drivers can name a row. */
enum { PERSON_ID_MAX = CELL_ROW_MAX };
