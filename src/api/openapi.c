/* /openapi.json. tests/unit/api/openapi_test.c holds the document to the table of routes. */
#include "api/handlers.h"
#include "base/embedded.h"

extern const struct embedded openapi_files[];

enum err get_openapi(struct call *call)
{
    reply_json(call->exchange, 200, embedded_bytes(&openapi_files[0]));
    return OK;
}
