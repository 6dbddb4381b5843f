#include "api/own.h"

#include "api/access.h"
#include "api/pseudonyms.h"
#include "base/system.h"
#include "trip/view.h"

enum err own_id(const struct identity *who, const char *name, struct slice *id, struct diag *diag)
{
    if (who->role == ROLE_SERVICE)
        return OK;
    if (id->len > 0 && !slice_eq(*id, identity_subject(who)))
        return FAIL(diag, ERR_FORBIDDEN, "%s: expected the token's own sub", name);
    *id = identity_subject(who);
    return OK;
}

enum err own_query_id(struct call *call, const char *name, struct slice *out)
{
    if (call->who->role == ROLE_SERVICE)
        return query_id(call, name, out);
    *out = query_find(call, name);
    return own_id(call->who, name, out, &call->diag);
}

enum err own_category(const struct api *api, const struct identity *who, struct slice *category,
                      struct diag *diag)
{
    if (who->role == ROLE_SERVICE)
        return OK;
    struct slice own = who->category_len > 0 ? identity_category(who)
                                             : node_options(api->node)->supply.default_category;
    if (category->len > 0 && !slice_eq(*category, own))
        return FAIL(diag, ERR_FORBIDDEN,
                    "vehicle_category: expected %.*s; another needs a token with that "
                    "vehicle_category",
                    SLICE_ARG(own));
    *category = own;
    return OK;
}

enum err own_step(const struct identity *who, struct trip_step *step, struct diag *diag)
{
    if (who->role == ROLE_SERVICE)
        return OK;
    bool is_rider = who->role == ROLE_RIDER;
    if (is_rider && step->event == ON_SERVICE_CANCEL)
        step->event = ON_RIDER_CANCEL;
    if (trip_event_actor(step->event) != (is_rider ? BY_RIDER : BY_DRIVER))
        return FAIL(diag, ERR_FORBIDDEN, "the token's role may not take this step");
    if (step->meter.len > 0)
        return FAIL(diag, ERR_FORBIDDEN, "fare and extras_minor: only a service may give them");
    return own_id(who, is_rider ? "rider_uuid" : "driver_uuid", &step->person, diag);
}

bool owns_trip(const struct identity *who, const struct trip *trip)
{
    if (trip == NULL)
        return false;
    if (who->role == ROLE_RIDER)
        return trip_is_of_rider(trip, identity_subject(who));
    return who->role == ROLE_SERVICE || trip_is_with_driver(trip, identity_subject(who));
}

bool owns_driver(struct api *api, const struct identity *who, struct slice driver)
{
    if (who->role != ROLE_RIDER)
        return who->role == ROLE_SERVICE || slice_eq(driver, identity_subject(who));
    const struct trip *trip = node_trip_of(api->node, driver);
    return owns_trip(who, trip) && trip_is_under_way(trip);
}

void own_put_trip(struct buf *out, const struct identity *who, const struct trip *trip)
{
    if (who->role == ROLE_SERVICE)
        trip_put_json(out, trip);
    else if (who->role == ROLE_RIDER)
        trip_put_for_rider(out, trip);
    else
        trip_put_for_driver(out, trip, identity_subject(who));
}

struct found own_cars(struct api *api, const struct identity *who, struct found found)
{
    if (who->role == ROLE_SERVICE)
        return found;
    access_charge_items(api, who, found.count);
    found.drivers = pseudonyms_apply(api->pseudonyms, identity_subject(who), system_epoch_ms(),
                                     found.drivers, found.count);
    return found;
}

struct failure own_failure(const struct identity *who, struct failure failure,
                           const struct trip *trip)
{
    if (who->role == ROLE_SERVICE)
        return failure;
    bool is_about_another = failure.err == ERR_CONFLICT && !owns_trip(who, trip);
    if (failure.err == ERR_NOT_FOUND || (is_about_another && who->role == ROLE_RIDER))
        return (struct failure){ERR_NOT_FOUND, NO_SUCH_TRIP};
    if (is_about_another)
        failure.detail = "the trip is not offered or assigned to this driver";
    else if (http_status_of(failure.err) >= 500)
        failure.detail = "the server cannot do this now";
    return failure;
}
