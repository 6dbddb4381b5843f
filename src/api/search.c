/* /v1/dispatch/search: trips from the search index. */
#include "api/handlers.h"

static void on_found(void *exchange, enum err err, struct slice json, const char *detail)
{
    if (err == OK)
        reply_json(exchange, 200, json);
    else
        reply_error(exchange, err, detail);
}

enum err get_search(struct call *call)
{
    if (call->api->finder == NULL)
        return FAIL(&call->diag, ERR_NOT_FOUND, OPENSEARCH_ADVICE);
    TRY(query_only(call, TRIP_TERM_NAMES));
    struct slice terms[TERM_COUNT] = {0}, names = SLICE(TRIP_TERM_NAMES);
    for (size_t term = 0; term < TERM_COUNT; term++) {
        struct slice name = slice_cut(&names, ' ');
        for (size_t i = call->parameter_count; i-- > 0;)
            if (slice_eq(call->parameters[i].name, name))
                terms[term] = call->parameters[i].value;
    }
    return finder_search(call->api->finder, terms, on_found, call->exchange, &call->diag);
}
