/* The API: turns requests into operations of the node, and results into replies. It holds no
 * rules of dispatch. */
#pragma once

#include "feed/finder.h"
#include "net/server.h"
#include "node/node.h"

/* `finder` is NULL without a search index. */
struct api *api_new(uv_loop_t *loop, struct node *node, struct finder *finder);

/* A server's `handle`, with the api as its context. */
void api_handle(void *context, struct exchange *exchange, const struct request *request);

/* Free it once the loop has run on and every socket has closed. */
void api_close(struct api *api);
void api_free(struct api *api);
