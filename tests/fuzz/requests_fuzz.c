/* Paths, queries, headers and bodies, through every route. Each part is a request: see live.h. */
#include "live.h"

static void request(struct slice part)
{
    if (!slice_take_prefix(&part, SLICE("SOCKET"))) /* Those have a target of their own. */
        live_request(part);
}

FUZZ(input)
{
    live_begin(NULL);
    for_each_part(input, request);
}
