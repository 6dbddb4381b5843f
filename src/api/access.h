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

/* The part of that which each of a socket's messages passes too. Counts against the rate. */
enum err access_check_user(struct api *api, const struct identity *who, struct diag *diag);

/* Counts a long list of cars as further calls, which may leave the caller in debt. */
void access_charge_cars(struct api *api, const struct identity *who, size_t count);
bool access_is_in_debt(struct api *api, const struct identity *who);
