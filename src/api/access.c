#include "api/access.h"

#include "api/keyring.h"
#include "base/system.h"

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
    static const struct identity service = {.role = ROLE_SERVICE, .expires_at_ms = TIME_NEVER};
    static const struct identity stranger = {.role = ROLE_STRANGER};
    struct keyring *keyring = call->api->keyring;
    call->who = keyring == NULL ? &service : &stranger;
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

enum err access_check(struct call *call, const struct route *route)
{
    if ((route->roles & call->who->role) == 0)
        return FAIL(&call->diag, ERR_FORBIDDEN, "the token's role may not %s %s",
                    route->method.data, route->path.data);
    return OK;
}
