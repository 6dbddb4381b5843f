/* Holds a rider or a driver to what is their own: in what they send, and in what they are shown.
 * For a service, nothing here refuses or hides anything. */
#pragma once

#include "api/call.h"

/* `*id` names the caller, or is empty and then comes to. `name` is for the message. */
enum err own_id(const struct identity *who, const char *name, struct slice *id, struct diag *diag);

/* The same for a query parameter, which a service must give. */
enum err own_query_id(struct call *call, const char *name, struct slice *out);

/* Likewise the category of a driver. */
enum err own_category(const struct api *api, const struct identity *who, struct slice *category,
                      struct diag *diag);

static inline enum err own_ping(const struct api *api, const struct identity *who,
                                struct ping *ping, struct diag *diag)
{
    if (who->role == ROLE_SERVICE)
        return OK;
    TRY(own_id(who, "driver_uuid", &ping->driver, diag));
    return own_category(api, who, &ping->category, diag);
}

/* A cancel that names nobody becomes the rider's. */
enum err own_step(const struct identity *who, struct trip_step *step, struct diag *diag);

/* NULL is nobody's. */
bool owns_trip(const struct identity *who, const struct trip *trip);

/* Whether the caller may know where this driver is. */
bool owns_driver(struct api *api, const struct identity *who, struct slice driver);

void own_put_trip(struct buf *out, const struct identity *who, const struct trip *trip);

/* What a search found, as the caller may see it and at its cost. Valid until the next call. */
struct found own_cars(struct api *api, const struct identity *who, struct found found);

#define NO_SUCH_TRIP "no such trip"

/* A failure of the node, without what its words may tell of the store, or of `trip`, which may be
 * NULL. A rider cannot tell another's trip from none. */
struct failure {
    enum err err;
    const char *detail;
};
struct failure own_failure(const struct identity *who, struct failure failure,
                           const struct trip *trip);
