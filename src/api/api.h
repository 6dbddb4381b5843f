/* The API: turns requests into operations of the node, and results into replies. It holds no
 * rules of dispatch. */
#pragma once

#include "net/server.h"
#include "node/node.h"

struct api *api_new(uv_loop_t *loop, struct node *node);

/* A server's `handle`, with the api as its context. */
void api_handle(void *context, struct exchange *exchange, const struct request *request);

/* Free it once the loop has run on and every socket has closed. */
void api_close(struct api *api);
void api_free(struct api *api);
