#include "api/access.h"

#include "api/keyring.h"
#include "api/ration.h"
#include "base/limit_hits.h"
#include "base/system.h"
#include "node/suspensions.h"

enum { USER_BODY_MAX = 64 << 10, ITEMS_PER_CALL = 200 };

const struct identity trusted_caller = {.role = ROLE_SERVICE, .expires_at_ms = TIME_NEVER};

static bool is_user(const struct identity *who)
{
    return who->role == ROLE_RIDER || who->role == ROLE_DRIVER;
}

/* A browser cannot set a socket's headers, and a query would end up in some proxy's log. So a page
 * offers its token as a subprotocol. */
static struct slice find_token(const struct request *request)
{
    struct slice credentials = request_header(request, SLICE("authorization"));
    if (slice_eq_nocase(slice_cut(&credentials, ' '), SLICE("bearer")))
        return slice_trim(credentials);
    if (request->wants_websocket)
        return request_item_after(request, SLICE("sec-websocket-protocol"), SLICE("bearer."));
    return (struct slice){0};
}

enum err access_identify(struct call *call, const struct route *route)
{
    static const struct identity stranger = {.role = ROLE_STRANGER};
    struct keyring *keyring = call->api->keyring;
    call->who = keyring == NULL ? &trusted_caller : &stranger;
    if (keyring == NULL || (route != NULL && (route->roles & ROLE_STRANGER) != 0))
        return OK;

    struct slice token = find_token(call->request);
    enum err err =
        token.len == 0
            ? FAIL(&call->diag, ERR_UNAUTHENTICATED,
                   "Authorization: expected Bearer and a token, such as `hailer token` makes")
            : keyring_identify(keyring, token, system_epoch_ms(), &call->who, &call->diag);
    if (err != OK)
        exchange_add_header(call->exchange, SLICE("WWW-Authenticate"),
                            token.len == 0 ? SLICE("Bearer")
                                           : SLICE("Bearer error=\"invalid_token\""));
    return err;
}

enum err access_check_user(struct api *api, const struct identity *who, struct diag *diag)
{
    if (!is_user(who))
        return OK;
    if (api->calls != NULL && !ration_admit(api->calls, who, 1, system_steady_us())) {
        limit_hit(LIMIT_RATE);
        return FAIL(diag, ERR_TOO_OFTEN, "expected at most %g calls a second from one user",
                    api->access->user_rate);
    }
    if (who->role == ROLE_DRIVER &&
        suspensions_find(node_suspensions(api->node), identity_subject(who)) != NULL)
        return FAIL(diag, ERR_FORBIDDEN, DRIVER_SUSPENDED);
    return OK;
}

void access_charge_items(struct api *api, const struct identity *who, size_t count)
{
    if (is_user(who) && api->calls != NULL && count >= ITEMS_PER_CALL)
        ration_charge(api->calls, who, (uint32_t)(count / ITEMS_PER_CALL), system_steady_us());
}

bool access_is_in_debt(struct api *api, const struct identity *who)
{
    return is_user(who) && api->calls != NULL &&
           !ration_admit(api->calls, who, 0, system_steady_us());
}

/* At the rate of other calls, one rider could have a whole fleet on its way within a minute. */
enum err access_check_booking(struct call *call)
{
    struct ration *bookings = call->api->bookings;
    if (!is_user(call->who) || bookings == NULL ||
        ration_admit(bookings, call->who, 1, system_steady_us()))
        return OK;
    limit_hit(LIMIT_RATE);
    return FAIL(&call->diag, ERR_TOO_OFTEN,
                "expected at most %d bookings at once from one rider, and then %d a minute",
                BOOKINGS_AT_ONCE, BOOKINGS_PER_MINUTE);
}

enum err access_check(struct call *call, const struct route *route)
{
    TRY(access_check_user(call->api, call->who, &call->diag));
    if ((route->roles & call->who->role) == 0)
        return FAIL(&call->diag, ERR_FORBIDDEN, "the token's role may not %s %s",
                    route->method.data, route->path.data);
    if (is_user(call->who) && call->request->body.len > USER_BODY_MAX)
        return FAIL(&call->diag, ERR_TOO_LARGE,
                    "the body: expected at most %d bytes from a rider or a driver", USER_BODY_MAX);
    return OK;
}
