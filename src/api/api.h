/* The API: turns requests into operations of the node, and results into replies. It holds no
 * rules of dispatch. */
#pragma once

#include "api/console.h"
#include "feed/finder.h"
#include "net/server.h"
#include "node/node.h"

struct access_options {
    const char *secret;     /* Signs tokens. Without one, every caller is a service. */
    const char *old_secret; /* Also good, during a rotation. May be NULL. */
    struct texts origins;   /* Of the pages that may call. */
    double user_rate;       /* Calls a second for each rider or driver; 0 for no limit. */
};

enum err api_check_access(const struct access_options *access, struct diag *diag);

/* `finder` is NULL without a search index. Borrows the options, which have been checked. */
struct api *api_new(uv_loop_t *loop, struct node *node, struct finder *finder,
                    const struct access_options *access, const struct console_options *console);

/* A server's `handle`, with the api as its context. */
void api_handle(void *context, struct exchange *exchange, const struct request *request);

/* Free it once the loop has run on and every socket has closed. */
void api_close(struct api *api);
void api_free(struct api *api);
