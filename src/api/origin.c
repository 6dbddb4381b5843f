#include "api/origin.h"

static bool take_scheme(struct slice *origin)
{
    return slice_take_prefix(origin, SLICE("http://")) ||
           slice_take_prefix(origin, SLICE("https://"));
}

/* Any scheme will do, since an app in a web view has one of its own. */
static bool is_origin(const char *text)
{
    const char *host = strstr(text, "://");
    return host != NULL && host != text && host[3] != '\0' && strpbrk(host + 3, "/?#* ") == NULL;
}

enum err origin_check_options(const struct access_options *options, struct diag *diag)
{
    for (size_t i = 0; i < options->origins.len; i++) {
        const char *origin = options->origins.items[i];
        bool is_any = strcmp(origin, "*") == 0;
        if (is_any && options->secret == NULL)
            return FAIL(
                diag, ERR_INVALID,
                "--allow-origin *: expected a secret too, or every page would be a service");
        if (!is_any && !is_origin(origin))
            return FAIL(diag, ERR_INVALID,
                        "--allow-origin %s: expected SCHEME://HOST[:PORT] with no path, or *",
                        origin);
    }
    return OK;
}

static bool is_allowed(const struct call *call, struct slice origin)
{
    struct texts allowed = call->api->access->origins;
    for (size_t i = 0; i < allowed.len; i++)
        if (strcmp(allowed.items[i], "*") == 0 ||
            slice_eq_nocase(slice_of(allowed.items[i]), origin))
            return true;
    return false;
}

/* A stranger can point a domain of their own at loopback, but cannot own an address, a name
 * without a dot, or a name under .localhost. */
static bool is_local_host(struct slice host)
{
    struct slice name = slice_cut(&host, ':');
    struct slice label = slice_cut(&name, '.');
    if (name.data == NULL)
        return true;
    while (name.data != NULL)
        label = slice_cut(&name, '.');
    uint64_t number;
    return slice_to_u64(label, &number) || slice_eq_nocase(label, SLICE("localhost"));
}

/* What a page fetches as an image or a script has no Origin. Following a link is harmless. */
static bool is_embedded_elsewhere(const struct request *request)
{
    struct slice site = request_header(request, SLICE("sec-fetch-site"));
    return (slice_eq(site, SLICE("cross-site")) || slice_eq(site, SLICE("same-site"))) &&
           !slice_eq(request_header(request, SLICE("sec-fetch-dest")), SLICE("document"));
}

static enum err refuse_page(struct call *call)
{
    return FAIL(&call->diag, ERR_FORBIDDEN,
                "Origin: a page from another origin may not call, unless --allow-origin names it");
}

enum err origin_check(struct call *call)
{
    struct slice origin = request_header(call->request, SLICE("origin"));
    bool is_guest = origin.data != NULL && is_allowed(call, origin);
    if (is_guest) {
        exchange_add_header(call->exchange, SLICE("Access-Control-Allow-Origin"), origin);
        exchange_add_header(call->exchange, SLICE("Access-Control-Expose-Headers"), SLICE("*"));
        exchange_add_header(call->exchange, SLICE("Vary"), SLICE("Origin"));
    }
    if (call->api->keyring != NULL) /* A browser sends no token that the page does not have. */
        return OK;

    struct slice host = request_header(call->request, SLICE("host"));
    if (!is_local_host(host))
        return FAIL(&call->diag, ERR_FORBIDDEN, "Host: expected localhost or a loopback address");
    bool is_ours = origin.data == NULL ? !is_embedded_elsewhere(call->request)
                                       : take_scheme(&origin) && slice_eq_nocase(origin, host);
    return is_guest || is_ours ? OK : refuse_page(call);
}

bool origin_is_preflight(const struct request *request)
{
    return slice_eq(request->method, SLICE("OPTIONS")) && !request->is_grpc &&
           request_header(request, SLICE("access-control-request-method")).data != NULL;
}

enum err answer_preflight(struct call *call)
{
    struct exchange *exchange = call->exchange;
    if (!is_allowed(call, request_header(call->request, SLICE("origin"))))
        return refuse_page(call);
    exchange_add_header(exchange, SLICE("Access-Control-Allow-Methods"),
                        SLICE("GET, POST, PUT, DELETE"));
    exchange_add_header(exchange, SLICE("Access-Control-Allow-Headers"),
                        request_header(call->request, SLICE("access-control-request-headers")));
    exchange_add_header(exchange, SLICE("Access-Control-Max-Age"), SLICE("600"));
    exchange_reply(exchange, &(struct reply){.status = 204});
    return OK;
}
