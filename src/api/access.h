/* Who is calling, and whether they may. */
#pragma once

#include "api/routes.h"

enum {
    BURST_SECONDS = 4, /* So many seconds' worth of a user's calls may come at once. */
    BOOKINGS_AT_ONCE = 20,
    BOOKINGS_PER_MINUTE = 3,
};

/* Every caller of a server that has no secret. */
extern const struct identity trusted_caller;

/* Sets `call->who`. A route that anyone may call looks at no token; NULL is no such route. */
enum err access_identify(struct call *call, const struct route *route);

enum err access_check(struct call *call, const struct route *route);

/* Counts a rider's booking. It comes last, so that one that is malformed or shed uses up none. */
enum err access_check_booking(struct call *call);

/* The part of access_check() that each of a socket's messages passes too. It counts as a call. */
enum err access_check_user(struct api *api, const struct identity *who, struct diag *diag);

/* Counts a long list of cars or pings as further calls, which may leave the caller in debt. */
void access_charge_items(struct api *api, const struct identity *who, size_t count);
bool access_is_in_debt(struct api *api, const struct identity *who);
